"""Follows a page of the manual as its reader would, from the page's own text.

| On the page | What happens |
|---|---|
| A block under a line that holds only a bold path, as in **`inventory.yml`** | The block is written to that file |
| A `diff` block under such a line | The file is edited. A line of `...` parts the hunks, and each must fit once |
| An `sh` block | Bash runs it, and it must succeed. `cd` and `export` last until the end of the page |
| An `sh` block whose last line ends with `# fails` | Its last line must fail, and the lines before it succeed |
| A `text` block that is the next block after an `sh` block, in the same section | The commands must print it |
| A block under the line `<!-- not run -->`, and any other block | Nothing |

The lines of a `text` block must follow each other somewhere in the output. A line of `...` stands for lines that are
left out, and `...` inside a line for any text. These may differ without a mark: blank lines, the width of spaces and
of Ansible's rows of stars, durations such as `0.8s`, timestamps, ids of runs, and ports on 127.0.0.1. The reader's
home is `/home/you`, and a copy of `examples/platform` is `/home/you/platform`.

    def test_hotfix_reaches_production(pages, cluster):
        page = pages("docs/guides/hotfix.md", example="platform")
        page.run("Deploy the fix")
        assert cluster.get("deployment", "api", "platform-production")["spec"]["replicas"] == 3
        page.run()

The test needs `helm` or the mark `helm(4)`, as any other. The namespaces that it creates are deleted after it.
"""

import re
import shutil
import subprocess
import textwrap
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.sites import validating
from tests.support.started import Started
from tools.layout import ROOT

HOME = "/home/you"
_PARTS = re.compile(
    r"^#+ (?P<heading>[^\n]+)$"
    r"|^(?P<indent> *)(?P<fence>```+)(?P<language>[^\n]*)\n(?P<text>.*?)^(?P=indent)(?P=fence)$",
    re.MULTILINE | re.DOTALL,
)
_VARYING = (
    (r"\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?Z?", "<time>"),
    (r"\b\d+\.\ds\b", "<duration>"),
    (r"\b[bcdfghjkmnpqrstvwxz][bcdfghjkmnpqrstvwxz2-9]{7}\b", "<run>"),
    (r"127\.0\.0\.1:\d+", "127.0.0.1:<port>"),
    (r"(?m)^((?:PLAY|TASK) .*?) \*+$", r"\1"),
)


@dataclass
class Step:
    """A file to write or edit if it has a `path`, or else commands to run."""

    heading: str
    text: str
    path: str = ""
    shown: str = ""
    is_edit: bool = False


def read_steps(markdown):
    steps, heading, awaits_output = [], "", False
    for part in _PARTS.finditer(markdown):
        if part["heading"]:
            heading, awaits_output = part["heading"], False
            continue
        text = textwrap.dedent(part["text"])
        above = markdown[: part.start()].rstrip().rpartition("\n")[2].strip()
        caption = re.fullmatch(r"\*\*`([^`]+)`\*\*", above)
        follows_commands, awaits_output = awaits_output, False
        if above == "<!-- not run -->":
            continue
        if caption:
            steps.append(Step(heading, text, path=caption[1], is_edit=part["language"] == "diff"))
        elif part["language"] == "sh":
            steps.append(Step(heading, text))
            awaits_output = True
        elif part["language"] == "text" and follows_commands:
            steps[-1].shown = text
    return steps


def edited(text, diff):
    """`text` with the hunks of `diff` applied."""
    text = f"\n{text}"
    for hunk in diff.split("\n...\n"):
        lines = hunk.splitlines()
        old = "".join(f"\n{line[1:]}" for line in lines if not line.startswith("+")) + "\n"
        new = "".join(f"\n{line[1:]}" for line in lines if not line.startswith("-")) + "\n"
        assert text.count(old) == 1, f"The page edits these lines, which the file does not hold exactly once:{old}"
        text = text.replace(old, new)
    return text[1:]


def shows(output, shown):
    """Whether `output` holds the excerpt `shown`."""
    pattern = ""
    for line in _comparable_lines(shown):
        if line == "...":
            pattern += r"(?:.*\n)*?"
        else:
            pattern += ".*".join(map(re.escape, line.split("..."))) + r"\n"
    return bool(re.search(f"^{pattern}", "".join(f"{line}\n" for line in _comparable_lines(output)), re.MULTILINE))


def _comparable_lines(text):
    for varying, mark in _VARYING:
        text = re.sub(varying, mark, text)
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


class Page(Started):
    """`folder` is the shell's working folder, `env` its variables, and `steps` what is still to do."""

    def __init__(self, markdown, pairing, env, folder):
        super().__init__(pairing, env, folder)
        self.steps, self.home = read_steps(markdown), Path(env["HOME"])
        assert self.steps, "The page has neither a file nor a command."

    def run(self, through=None):
        """Does the next steps, and returns what they printed.

        It stops at the end of the section with the heading `through`, or else after the next step whose commands or
        path hold that text. Without `through` it does all that is left.
        """
        printed, wrong = "", []
        for step in self._take(through):
            if step.path:
                file = self.folder / step.path
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(edited(file.read_text(), step.text) if step.is_edit else step.text)
                continue
            fails = step.text.rstrip().endswith("# fails")
            output = self.shell(step.text, fails)
            printed += output
            # ansible-core 2.16 wraps warnings, and has no line that starts with [ERROR].
            is_reworded = self.pairing.core_version == "2.16" and re.search(r"\[(ERROR|WARNING)\]", step.shown)
            if not (is_reworded or shows(output, step.shown)):
                wrong.append(f"$ {step.text}\nThe page shows:\n{step.shown}\nThe output was:\n{output}")
        if wrong:
            pytest.fail("\n".join(wrong), pytrace=False)
        return printed

    def skip(self, through):
        """Leaves out the steps that `run` would do."""
        self._take(through)

    def shell(self, commands, fails=False):
        """Runs commands in the reader's shell, and returns their output. With `fails`, the last line must fail."""
        state = self.home.parent / "shell-state"
        script = commands.rstrip()
        if fails:
            script = f'{script.removesuffix("# fails")} && {{ echo "The last command did not fail."; exit 1; }}'
        script = f"set -e -o pipefail\n{script}\nenv -0 > {state}"
        process = self.spawn(["bash", "-c", script], {}, stderr=subprocess.STDOUT)
        output = process.communicate(timeout=900)[0].replace(str(self.home), HOME)
        print(f"$ {commands}\n{output}")  # pytest's option -rP shows this, for the page's author to copy from
        assert process.returncode == 0, f"$ {commands}\n{output}"
        assert "[DEPRECATION WARNING]" not in output, output
        self.env = dict(entry.split("=", 1) for entry in state.read_text().split("\0") if entry)
        self.folder = Path(self.env["PWD"])
        if fails and self.pairing.core_version == "2.16":  # It prints an error only as JSON.
            output += "\n" + output.replace("\\n", "\n").replace('\\"', '"')
        return output

    def _take(self, through):
        count = len(self.steps)
        if through is not None:
            section = [number for number, step in enumerate(self.steps, 1) if step.heading == through]
            holding = [number for number, step in enumerate(self.steps, 1) if through in (step.path or step.text)]
            assert section or holding, f"No step that is left has the heading or the text {through!r}."
            count = section[-1] if section else holding[0]
        taken, self.steps = self.steps[:count], self.steps[count:]
        return taken


@pytest.fixture
def pages(pairing, environment, cluster):
    """`pages(path, example=None, replace={})` opens a page, in an empty home or in a copy of `examples/<example>`.

    `replace` swaps texts in the whole page, such as a public URL for that of a server on loopback.
    """
    home = Path(environment["HOME"])
    # The example's own ansible.cfg must count. Without one, this empty file hides the machine's settings.
    (home / ".ansible.cfg").touch()

    def namespaces():
        return {each["metadata"]["name"] for each in cluster.get("namespaces")["items"]}

    def delete(names):
        if names:
            cluster.kubectl("delete", "namespace", "--ignore-not-found", "--timeout=120s", *names)

    # Pages have fixed namespaces, and the cluster is shared with earlier and later tests.
    delete({name for name in namespaces() if name.startswith("platform-")})
    before = namespaces()
    with ExitStack() as running:

        def open_page(path, example=None, replace=None):
            markdown = (ROOT / path).read_text()
            for old, new in (replace or {}).items():
                assert old in markdown, f"{path} does not hold {old!r}."
                markdown = markdown.replace(old, str(new))
            folder = home
            if example:
                leftovers = shutil.ignore_patterns(".work", "plans")
                folder = shutil.copytree(ROOT / "examples" / example, home / example, ignore=leftovers)
            env = {name: value for name, value in environment.items() if name != "ANSIBLE_CONFIG"}
            env["PATH"] = f"{pairing.ansible_bin}:{env['PATH']}"
            env["ANSIBLE_PYTHON_INTERPRETER"] = str(pairing.python)
            env.update(validating(pairing))
            return running.enter_context(Page(markdown, pairing, env, folder))

        yield open_page
    delete(namespaces() - before)
