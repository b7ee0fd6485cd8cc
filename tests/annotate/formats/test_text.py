from annotate.formats.registry import read_records
from annotate.spans.records import Record


def test_each_line_is_kept_as_it_is(write):
    lines = [" 北京 ", "Ｃafe\u0301\u2028next", "<img src=x onerror=alert(1)>", " 北京 "]
    path = write("\r\n \r\n".join(lines), "a.txt")
    assert read_records(path, encoding="utf-8") == [Record(line) for line in lines]


def test_nul_is_refused_with_its_line(write, faults):
    path = write("a\n\nb\0\nc\0\n", "a.txt")
    assert faults(path, encoding="utf-8") == [("unstorable", 3), ("unstorable", 4)]
