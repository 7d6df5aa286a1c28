"""The public functions that take options: which ones each takes, and the question it answers."""

import difflib
from collections.abc import Mapping
from inspect import Parameter, Signature
from typing import Any, NamedTuple

from utilmine.errors import UsageError
from utilmine.options.declaration import Option, flag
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


def _takes(*lists: list[Option], reading: str = "") -> dict[str, Option]:
    """Those options, after the ones for reading any table and the further `reading` ones."""
    table = ReadOptions.options(f"{TABLE_OPTIONS} {reading}")
    return {each.keyword: each for options in (table, *lists) for each in options}


_LIMITS = "min_utility min_share min_length max_length min_support"
_QUERY = f"top ties {_LIMITS} include exclude"
_ITEMSETS = f"{_QUERY} measure closed maximal min_lift min_all_confidence"
_ORDER = "max_gap max_span no_repeats"
_SIDES = "max_antecedent max_consequent min_confidence"
_APPROXIMATE = SampleOptions.options("approximate sampler verify slack epsilon delta")
_RUNNING = "output max_patterns time_limit threads progress"
_SEARCHING = f"{_RUNNING} unsorted partitioned cluster"

_DECLARED = [
    Call(
        "mine_bundles",
        "bundles",
        "Which items earn more together than chance explains?",
        _takes(
            Query.options(_QUERY),
            BundleOptions.options("alpha min_customers overlap test_from"),
            RunOptions.options(_RUNNING),
        ),
    ),
    Call(
        "mine_rules",
        "rules",
        "What else do people buy with these items?",
        _takes(
            Query.options(_QUERY),
            RuleOptions.options(f"measure {_SIDES} min_utility_confidence min_antecedent_utility"),
            RuleOptions.options("per_item given"),
            BundleOptions.options("alpha min_customers test_from"),
            RunOptions.options(f"{_RUNNING} unsorted cluster"),
        ),
    ),
    Call(
        "mine_itemsets",
        "itemsets",
        "Which combinations earn most?",
        _takes(
            Query.options(f"{_ITEMSETS} losses"),
            _APPROXIMATE,
            RunOptions.options(f"{_SEARCHING} seed"),
            reading="taxonomy",
        ),
    ),
    Call(
        "mine_sequences",
        "sequences",
        "Which orders of purchase earn most?",
        _takes(
            Query.options(f"{_QUERY} measure {_ORDER}"),
            RunOptions.options(_SEARCHING),
            reading="step",
        ),
    ),
    Call(
        "mine_next_steps",
        "next-steps",
        "What best follows each sequence?",
        _takes(
            Query.options(f"top ties {_LIMITS} exclude {_ORDER} same_step utility_weight"),
            RunOptions.options(_SEARCHING),
            reading="step",
        ),
    ),
    Call(
        "mine_sequence_rules",
        "sequence-rules",
        "What do customers go on to buy?",
        _takes(
            Query.options(f"{_QUERY} measure"),
            RuleOptions.options(f"{_SIDES} first_purchases"),
            RunOptions.options(_SEARCHING),
            reading="step",
        ),
    ),
    Call(
        "sample_itemsets",
        "sample",
        "Show me valuable combinations, at once",
        _takes(
            DrawOptions.options("n method"),
            Query.options(f"{_LIMITS} measure"),
            RunOptions.options(f"{_RUNNING} seed"),
        ),
    ),
    Call(
        "contrast_itemsets",
        "contrast",
        "Which valuable combinations differ between two groups?",
        _takes(
            Query.options(_ITEMSETS),
            ContrastOptions.options("groups alpha correction holdout permutations"),
            _APPROXIMATE,
            RunOptions.options(f"{_RUNNING} cluster seed"),
            reading="group",
        ),
    ),
    Call(
        "explain",
        "explain",
        "What is this pattern worth, and who bought it?",
        _takes(
            ExplainOptions.options("pattern patterns by"),
            Query.options("max_gap max_span"),
            RuleOptions.options("first_purchases"),
            RunOptions.options(_RUNNING),
            reading="taxonomy step",
        ),
    ),
    Call(
        "describe",
        "describe",
        "What is in this data, and which threshold is sensible?",
        _takes(RunOptions.options("output time_limit threads progress"), reading="taxonomy step"),
        gives_rows=False,
    ),
    Call("read_baskets", "", "", _takes(reading="taxonomy group")),
    Call("read_sequences", "", "", _takes(reading="step group")),
]
CALLS = {call.function: call for call in _DECLARED}
JOBS = {call.command: call for call in CALLS.values() if call.command}
