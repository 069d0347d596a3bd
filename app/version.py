"""The version of smearscan."""

VERSION = "0.2.0"
