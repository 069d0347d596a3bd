"""The hashes by which release 0.1.0 named its networks, before there were bundles."""

from collections.abc import Mapping

from smearscan.pipelines.bundle import Bundle, BundleId, sha256_of

_BLOOD = BundleId(
    name="0.1.0", sha256="cb678df0a6b751d6177414f2b260582d8fb330ebc5c1aa4db3325d3fbf14089e"
)
_DNA = BundleId(
    name="0.1.0", sha256="6f108000ce7138783d3963e810646a7104b5f33dd0d1d8a020134b15fa54b7d4"
)
BUNDLE_OF_BASE = {
    "ed3eb79e20c16876af2f2262702ca57a7f6594914491aa5dc16dee9d67aca00f": _BLOOD,
    "be61aa4135f2419560ffb3a73173a83e52de6d7e2c09a47139a05609cc372fff": _DNA,
}
"""By the `base` in a model file of format 1."""


def recorded_by_first_release(
    identity: Mapping[str, str], bundle: Bundle, file_sha256: str | None
) -> bool:
    """Whether 0.1.0 wrote `identity` into a case for this bundle and this model file, if any."""
    parts = bundle.part_hashes
    if bundle.id == _BLOOD:
        others = {value for key, value in identity.items() if key.endswith("_sha256")}
        classifier = file_sha256 or parts["classifier"]
        return identity.get("sha256") == classifier and others <= set(parts.values())
    if bundle.id == _DNA:
        networks = bundle.part("finder").read_bytes() + bundle.part("sorter").read_bytes()
        defocus = [parts["defocus"], parts["published_defocus"]]
        if file_sha256:
            defocus = [sha256_of((each + file_sha256).encode()) for each in defocus]
        return identity.get("sha256") in {sha256_of(networks + each.encode()) for each in defocus}
    return False
