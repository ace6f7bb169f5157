"""Reading of SVG pictures as XML."""

from xml.etree import ElementTree


def parse_picture(picture):
    return ElementTree.fromstring(picture.svg)


def find_elements(picture, class_name):
    return parse_picture(picture).findall(f".//*[@class='{class_name}']")


def find_element(picture, class_name):
    """Return the last match, which is in the magnified panel if there is one."""
    return find_elements(picture, class_name)[-1]


def list_texts(element):
    return [text.text for text in element.iterfind(".//{*}text")]


def list_legend_texts(picture):
    return list_texts(find_element(picture, "legend"))


def get_numbers(element, *attribute_names):
    return [float(element.get(name)) for name in attribute_names]


def get_vertices(polygon):
    return [tuple(map(float, pair.split(","))) for pair in polygon.get("points").split()]
