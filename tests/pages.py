"""Reading a report as a browser would, and holding it to what every report promises."""

import base64
from html.parser import HTMLParser
from pathlib import Path


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.words = [], []
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.words += data.split()

    @property
    def text(self):
        return " ".join(self.words)

    def picture(self, alt):
        """The file of the one picture whose alt text begins like this."""
        (source,) = (keys["src"] for _, keys in self.tags if keys.get("alt", "").startswith(alt))
        return base64.b64decode(source.partition(",")[2])


def read_page(path):
    page = Page(source := Path(path).read_text(encoding="utf-8"))
    anchors = {f"#{attributes['id']}" for _, attributes in page.tags if "id" in attributes}
    for tag, attributes in page.tags:
        assert tag != "script"
        assert not any(name.startswith("on") for name in attributes)
        assert tag != "img" or attributes["alt"]
        for target in filter(None, map(attributes.get, ("src", "href"))):
            assert target.startswith("data:") or target in anchors
    assert "url(" not in source
    assert "nan%" not in page.text
    assert len(source) < 2**21
    return page
