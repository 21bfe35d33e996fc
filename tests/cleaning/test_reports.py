import pytest

from docrnn.cleaning import Cleaner

strip = Cleaner().strip
TITLE = "Upload hangs\n\n"


@pytest.mark.parametrize(
    "marked",
    [
        "{code:java}\nput(file)\n{code}",
        "{noformat}put(file){noformat}",
        "```python\nput(file)\n```",
        "put(file) !image-2024-09-19.png|width=615!",
        "put(file) ![screen](https://example.com/a.png) [^patch.txt] [~ann]",
        "### Steps to reproduce\n<!-- Say what you did -->\nput(file)",
        "h2. Description\nput(file)",
        "**Expected behavior**\nput(file)",
        "https://www.example.com put(file)",
    ],
)
def test_markup_goes_and_what_it_marks_stays(marked):
    assert strip(TITLE + marked).split() == ["Upload", "hangs", "put(file)"]


def test_code_is_neither_quotation_nor_signature():
    code = "> npm start\n> done\n-- \nThanks,\nAnn"
    assert code in strip(f"{TITLE}```\n{code}\n```")


def test_a_trace_keeps_its_exceptions_and_first_frames():
    def trace(name):
        return [f"{name}: no space", *(f"\tat a.{name}.call{n}(A.java:{n})" for n in range(100))]

    first, cause = trace("IOException"), trace("DiskError")
    assert strip(TITLE + "\n".join(first + cause)) == TITLE + "\n".join(first[:4] + cause[:4])


@pytest.mark.parametrize(
    "frame",
    [
        "   at App.Store.Put`1[T](String name) in C:\\src\\Store.cs:line {}\n",
        "    at async Store.put [as save] (/app/store.js:{}:3)\n",
        "\tfrom /app/store.rb:{}:in `put'\n",
        "main.(*Store).put(0x1, 0x2)\n\t/src/store.go:{} +0x1d\n",
        "E/AndroidRuntime( 123): \tat app.Store.put(Store.java:{})\n",
    ],
)
def test_the_traces_of_other_languages_keep_their_first_frames(frame):
    frames = [frame.format(n) for n in range(50)]
    assert strip(TITLE + "".join(frames)) == (TITLE + "".join(frames[:3])).strip()


def test_a_file_named_between_exclamations_is_no_attachment():
    text = TITLE + "It is blank! So is logo.png! Why?"
    assert strip(text) == text


def test_a_python_trace_keeps_its_last_frames():
    frames = [f'  File "a.py", line {n}, in f{n}\n    f{n + 1}()\n' for n in range(50)]
    assert (
        strip(f"{TITLE}{''.join(frames)}KeyError: 3") == f"{TITLE}{''.join(frames[-3:])}KeyError: 3"
    )


def test_a_pasted_log_keeps_its_opening_and_its_errors():
    lines = [f"2024-07-01 19:27:12,886 INFO step {'x' * n}" for n in range(1, 50)]
    error = "2024-07-01 19:27:13,001 ERROR disk full"
    log = "\n".join([*lines, error])
    assert strip(TITLE + log) == TITLE + "\n".join([*lines[:4], error])
    assert strip(log) == log


def test_the_turns_of_a_chat_are_no_log():
    text = TITLE + "\n".join(f"[10:15:{n}] Ann: it is {'so ' * n}slow" for n in range(10, 30))
    assert strip(text) == text
