"""The runner of pages does what a reader would, and notices a page that is wrong."""

import pytest

from tests.support.pages import Page, Step, edited, read_steps, shows

PAGE = """\
## First

**`values/a.yml`**

```yaml
# not a heading
a: 1
```

```yaml
only: shown
```

1. In a list:

   ```sh
   cd values
   export NAME=a.yml
   ```

## Second

```text
not the output of the section above
```

<!-- not run -->
```sh
exit 1
```

```sh
cat "$NAME" missing  # fails
```

It prints:

```text
a: 1
```
"""


def test_only_captioned_files_and_unmarked_commands_are_steps():
    assert read_steps(PAGE) == [
        Step("First", "# not a heading\na: 1\n", path="values/a.yml"),
        Step("First", "cd values\nexport NAME=a.yml\n"),
        Step("Second", 'cat "$NAME" missing  # fails\n', shown="a: 1\n"),
    ]


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ("web 1 9.9s\ndb  2  0.1s", True),
        ("TASK [Deploy] ***\n...\ndb 2 ...", True),
        ("TASK [Deploy] ***\ndb 2 0.1s", False),
        ("db 2 0.1s\n...\nweb 1 0.1s", False),
        ("web 2 0.4s", False),
        ("web 1", False),
    ],
)
def test_excerpt_must_match_whole_lines_in_order(shown, expected):
    assert shows("TASK [Deploy] ********\nweb   1   0.4s\n\ndb    2   12.5s\nok\n", shown) is expected


def test_captioned_diff_edits_whole_lines_that_stand_once():
    (step,) = read_steps("**`a.yml`**\n\n```diff\n-a: 1\n+a: 2\n...\n b:\n+  c: 3\n```\n")
    assert (step.path, step.is_edit) == ("a.yml", True)
    assert edited("a: 1\nb:\n  a: 1\n", step.text) == "a: 2\nb:\n  c: 3\n  a: 1\n"
    for text in ("a: 10\nb:\n", "a: 1\nb:\na: 1\n"):
        with pytest.raises(AssertionError, match="exactly once"):
            edited(text, step.text)


@pytest.mark.helm(4)
def test_page_keeps_its_shell_and_fails_where_it_is_wrong(pairing, environment, tmp_path):
    def follow(markdown):
        with Page(markdown, pairing, environment, tmp_path) as page:
            return page.run("First") + page.run()

    assert "a: 1" in follow(PAGE)
    with pytest.raises(AssertionError, match="did not fail"):
        follow(PAGE.replace(" missing ", " "))
    with pytest.raises(AssertionError, match="No such file"):
        follow(PAGE.replace("# fails", ""))
    with pytest.raises(pytest.fail.Exception, match="The page shows"):
        follow(PAGE.replace("text\na: 1", "text\na: 2"))
