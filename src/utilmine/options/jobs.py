"""The public functions that take options: which ones each takes, and the question it answers."""

import difflib
from collections.abc import Mapping
from inspect import Parameter, Signature
from typing import Any, NamedTuple

from utilmine.errors import UsageError
from utilmine.options.declaration import Option, OptionGroup, flag
from utilmine.options.query import ExplainOptions, Query
from utilmine.options.reading import TABLE_OPTIONS, ReadOptions
from utilmine.options.rules import BundleOptions, RuleOptions
from utilmine.options.running import RunOptions
from utilmine.options.statistics import ContrastOptions, DrawOptions, SampleOptions
from utilmine.runtime.shell import shell_line


class Call(NamedTuple):
    """A public function and its options. One with a `command` is a job."""

    function: str
    command: str
    question: str
    options: dict[str, Option]
    gives_rows: bool = True  # If not, the command prints the result's text, even into a pipe.

    @property
    def module(self) -> str:
        """Its file in `api/`."""
        return self.command.replace("-", "_") or "read"

    @property
    def first(self) -> str:
        """The name of the one argument that is no option."""
        return "data" if self.command else "source"

    def given(self, keywords: Mapping[str, Any]) -> dict[str, Any]:
        """Those that are set. Repeated values become tuples, since an iterator serves only once."""
        for unknown in keywords.keys() - self.options.keys():
            near = difflib.get_close_matches(unknown, self.options, 1)
            hint = f"Did you mean `{near[0]}`?" if near else f"See help(um.{self.function})."
            raise UsageError(f"Unknown option {unknown!r}. {hint}")
        given = {keyword: value for keyword, value in keywords.items() if value is not None}
        repeated = (self.options[k] for k in given if self.options[k].value.repeatable)
        return given | {each.keyword: each.checked(given[each.keyword]) for each in repeated}

    def as_flags(self, given: Mapping[str, Any]) -> dict[str, str]:
        """By keyword, the options that shape a result, as they would be typed."""
        flags = {}
        for keyword, value in given.items():
            option = self.options.get(keyword)
            if not option or option.is_input or keyword == "pattern":  # The rows show patterns.
                continue
            if option.group is RunOptions and keyword not in ("seed", "time_limit"):
                continue
            if option.value.metavar:
                values = value if isinstance(value, list | tuple) else [value]
                flags[keyword] = " ".join(shell_line([flag(keyword), str(v)]) for v in values)
            elif value != option.value.default:
                flags[keyword] = option.flags[-1]
        return {keyword: text for keyword, text in flags.items() if text}

    def signature(self, returns: str) -> Signature:
        first = Parameter(self.first, Parameter.POSITIONAL_OR_KEYWORD, annotation="Source")
        keywords = [
            Parameter(
                name, Parameter.KEYWORD_ONLY, default=value.default, annotation=value.full_hint
            )
            for name, value, *_ in self.options.values()
        ]
        return Signature([first, *keywords], return_annotation=returns)

    def docstring(self, about: str) -> str:
        """Put the parameters between a description and its example."""
        description, _, example = about.partition(">>>")
        data = "A path, an open file, a table, or a list of them"
        data += "; or what `read_baskets` or `read_sequences` returned." if self.command else "."
        entries = {f"{self.first} : Source": data} | {
            f"{each.keyword} : {each.value.hint}": each.described for each in self.options.values()
        }
        parameters = "".join(f"{entry}\n    {help}\n" for entry, help in entries.items())
        return (
            f"{description}Parameters\n----------\n{parameters}\nExamples\n--------\n>>>{example}\n"
        )


def _takes(keywords: str, *groups: type[OptionGroup]) -> dict[str, Option]:
    """With those for reading a table. Of two `groups` with a keyword, the later counts."""
    groups = (ReadOptions, RunOptions, Query, *groups)
    known = {each.keyword: each for group in groups for each in group.options()}
    return {keyword: known[keyword] for keyword in f"{TABLE_OPTIONS} {keywords}".split()}


_LIMITS = "min_utility min_share min_length max_length min_support"
_QUERY = f"top ties {_LIMITS} include exclude"
_ITEMSETS = f"{_QUERY} measure closed maximal min_lift min_all_confidence"
_ORDER = "max_gap max_span no_repeats"
_RULES = f"{_QUERY} measure max_antecedent max_consequent min_confidence"
_APPROXIMATE = "approximate sampler verify slack epsilon delta"
_CHANCE = "alpha min_customers within across keep_charges overlap test_from"
_RUNNING = "output max_patterns time_limit threads progress"
_SEARCHING = f"{_RUNNING} unsorted partitioned cluster"

_DECLARED = [
    Call(
        "mine_bundles",
        "bundles",
        "Which items earn more together than chance explains?",
        _takes(f"{_QUERY} {_CHANCE} {_RUNNING}", BundleOptions),
    ),
    Call(
        "mine_rules",
        "rules",
        "What else do people buy with these items?",
        _takes(
            f"{_RULES} min_utility_confidence min_antecedent_utility per_item given {_CHANCE} "
            f"{_RUNNING} unsorted cluster",
            BundleOptions,
            RuleOptions,
        ),
    ),
    Call(
        "mine_follow_ups",
        "follow-ups",
        "What do customers go on to try, more often than chance explains?",
        _takes(
            "top ties min_utility min_share min_support include exclude min_confidence per_item "
            f"given {_CHANCE} {_RUNNING}",
            BundleOptions,
            RuleOptions,
        ),
    ),
    Call(
        "mine_itemsets",
        "itemsets",
        "Which combinations earn most?",
        _takes(f"taxonomy {_ITEMSETS} losses {_APPROXIMATE} {_SEARCHING} seed", SampleOptions),
    ),
    Call(
        "mine_sequences",
        "sequences",
        "Which orders of purchase earn most?",
        _takes(f"step {_QUERY} measure {_ORDER} {_SEARCHING}"),
    ),
    Call(
        "mine_next_steps",
        "next-steps",
        "What best follows each sequence?",
        _takes(f"step top ties {_LIMITS} exclude {_ORDER} same_step utility_weight {_SEARCHING}"),
    ),
    Call(
        "mine_sequence_rules",
        "sequence-rules",
        "What do customers go on to buy?",
        _takes(f"step {_RULES} first_purchases {_SEARCHING}", RuleOptions, Query),
    ),
    Call(
        "sample_itemsets",
        "sample",
        "Show me valuable combinations, at once",
        _takes(f"n method {_LIMITS} measure {_RUNNING} seed", DrawOptions),
    ),
    Call(
        "contrast_itemsets",
        "contrast",
        "Which valuable combinations differ between two groups?",
        _takes(
            f"group {_ITEMSETS} groups alpha correction holdout permutations {_APPROXIMATE} "
            f"{_RUNNING} cluster seed",
            ContrastOptions,
            SampleOptions,
        ),
    ),
    Call(
        "explain",
        "explain",
        "What is this pattern worth, and who bought it?",
        _takes(
            f"taxonomy step pattern patterns by max_gap max_span first_purchases {_RUNNING}",
            ExplainOptions,
            RuleOptions,
        ),
    ),
    Call(
        "describe",
        "describe",
        "What is in this data, and which threshold is sensible?",
        _takes("taxonomy step output time_limit threads progress"),
        gives_rows=False,
    ),
    Call("read_baskets", "", "", _takes("taxonomy group keep across")),
    Call("read_sequences", "", "", _takes("step group keep across")),
]
CALLS = {call.function: call for call in _DECLARED}
JOBS = {call.command: call for call in CALLS.values() if call.command}
