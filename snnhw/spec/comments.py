"""Telling the comments that snnhw writes into a description from those of a user."""

import zlib

from snnhw.spec.description import describe
from snnhw.spec.network import Network

# 0.2.0 sealed no description, so its own are known by the CRC-32s of their comments.
COMMENTS_OF_0_2_0 = """
03cc67a6 0680f002 0720d2b8 0815eb20 098f90e1 09c3acd7 0a8281e6 0c0c54f7 0ef7a87d 116f99f2 1919a6c3
1af2ec0d 1bb56685 1cd8535f 1f13da10 2353a886 289f5e87 28f0315c 298c13fb 29e4a494 2d50aa5a 2dc7d57e
2e70dee4 31ae24c8 33b0019a 34f9abe3 3d9ee000 3fa4207a 3ffe87f5 455da9e9 4742376d 48f039ba 49d96d17
4a3d098b 4c62fdfc 4c8767a5 4e8f3ee3 53b440c7 56f21078 58d811c4 591a0593 5937a853 5a097cce 5d5700a3
673cc791 69102ffc 6a349d3e 6a8ac12a 6cb1582b 6dfec62b 6e790320 6ea58b4f 6f03c89c 6f2661b4 7206d38c
75051c60 753efdc6 806331f4 8066af36 86a582f4 86c4c8b7 88b70ec4 8b19dc3a 8bf31ada 8d00bcbf 8d050791
8f22ca0f 92b41300 960eb876 989f7b24 9a3ac5a4 9a4606cc 9a82a7ed 9affe291 9c88b4e9 9e47a155 a270604e
a2c8cf96 a3055863 a37fc7bf a4290aca ac723946 adc72fa5 b2d42bd5 b3c40baa b3e06980 bb800199 bb858cdf
bc8dc90a bd0556ef c20cc359 c2b37dfc c418d36c c5a63bd8 c5c675f8 c6b0f30a c7f9d1ab ccc30212 cd11a43e
cf52c86c d617edb2 dac5ac5a dbcd8539 dd4fa055 e1198463 e1363434 eabf7677 ec1e1f27 ed384d10 ed436582
ef81b192 ef95fad9 f07d586e f1301059 f239e3f1 f83b0c73 fa71b08c fd2f3874 fde226f8 fe52c6c5
"""


def has_other_comments(text: str, network: Network) -> bool:
    """Whether a description of `network` has a comment that snnhw did not write."""
    others = _comments(text) - _comments(describe(network))
    return any(f"{zlib.crc32(comment.encode()):08x}" not in COMMENTS_OF_0_2_0 for comment in others)


def _comments(text: str) -> set[str]:
    return {line.partition("#")[2].strip() for line in text.splitlines()} - {""}
