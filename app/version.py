"""The version of smearscan."""

VERSION = "0.1.0"
