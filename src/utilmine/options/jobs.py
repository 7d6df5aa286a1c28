"""The public functions that take options: which ones each takes, and the question it answers."""

import difflib
from collections.abc import Iterable, Mapping
from inspect import Parameter, Signature
from typing import Any, NamedTuple

from utilmine.errors import UsageError
from utilmine.options.declaration import Option
from utilmine.options.query import ExplainOptions, Query
from utilmine.options.reading import TABLE_OPTIONS, ReadOptions
from utilmine.options.rules import BundleOptions, RuleOptions
from utilmine.options.running import RunOptions
from utilmine.options.statistics import ContrastOptions, DrawOptions, SampleOptions


class Call(NamedTuple):
    """A function of `api/<module>.py`. One with a `command` is a job."""

    function: str
    module: str
    command: str
    question: str
    options: dict[str, Option]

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


def _call(
    function: str, module: str, command: str, question: str, *lists: Iterable[Option]
) -> Call:
    """An option that is listed again replaces the earlier one."""
    options = {each.keyword: each for options in lists for each in options}
    return Call(function, module, command, question, options)


_BASKETS = ReadOptions.options(TABLE_OPTIONS)
_HISTORIES = [*_BASKETS, *ReadOptions.options("step")]
_GROUP, _STEP, _TAXONOMY = map(ReadOptions.options, ("group", "step", "taxonomy"))

_TOP = Query.options("top ties")
_LIMITS = Query.options("min_utility min_share min_length max_length min_support")
_QUERY = [*_TOP, *_LIMITS, *Query.options("measure include exclude")]
_ITEMSETS = [*_QUERY, *Query.options("closed maximal min_lift min_all_confidence")]
_BUNDLES = [*_TOP, *_LIMITS, *Query.options("include exclude")]
_ORDER = Query.options("max_gap max_span no_repeats")

_RESULT = RunOptions.options("output max_patterns threads progress")
_SEARCH = RunOptions.options(without=("seed",))
_SEED = RunOptions.options("seed")

CALLS = {
    call.function: call
    for call in [
        _call(
            "mine_bundles",
            "bundles",
            "bundles",
            "Which items earn more together than chance explains?",
            *(
                _BASKETS,
                _BUNDLES,
                BundleOptions.options(),
                _RESULT,
                RunOptions.options("time_limit cluster"),
            ),
        ),
        _call(
            "mine_rules",
            "rules",
            "rules",
            "What else do people buy with these items?",
            *(_BASKETS, _BUNDLES, RuleOptions.options(without=("first_purchases",))),
            *(
                BundleOptions.options(without=("overlap",)),
                RunOptions.options(without=("seed", "partitioned")),
            ),
        ),
        _call(
            "mine_itemsets",
            "itemsets",
            "itemsets",
            "Which combinations earn most?",
            *(
                _BASKETS,
                _TAXONOMY,
                _ITEMSETS,
                Query.options("losses"),
                SampleOptions.options(),
                _SEARCH,
                _SEED,
            ),
        ),
        _call(
            "mine_sequences",
            "sequences",
            "sequences",
            "Which orders of purchase earn most?",
            *(_HISTORIES, _QUERY, _ORDER, _SEARCH),
        ),
        _call(
            "mine_next_steps",
            "sequences",
            "next-steps",
            "What best follows each sequence?",
            *(
                _HISTORIES,
                _TOP,
                _LIMITS,
                _ORDER,
                Query.options("exclude same_step utility_weight"),
                _SEARCH,
            ),
        ),
        _call(
            "mine_sequence_rules",
            "sequence_rules",
            "sequence-rules",
            "What do customers go on to buy?",
            *(_HISTORIES, _QUERY, _SEARCH),
            RuleOptions.options("max_antecedent max_consequent min_confidence first_purchases"),
        ),
        _call(
            "sample_itemsets",
            "sample",
            "sample",
            "Show me valuable combinations, at once",
            *(_BASKETS, DrawOptions.options(), _LIMITS, Query.options("measure"), _RESULT, _SEED),
        ),
        _call(
            "contrast_itemsets",
            "contrast",
            "contrast",
            "Which valuable combinations differ between two groups?",
            *(_BASKETS, _GROUP, _ITEMSETS, ContrastOptions.options(), SampleOptions.options()),
            RunOptions.options(without=("partitioned",)),
        ),
        _call(
            "explain",
            "explain",
            "explain",
            "What is this pattern worth, and who bought it?",
            *(
                _BASKETS,
                _TAXONOMY,
                _STEP,
                ExplainOptions.options(),
                Query.options("max_gap max_span"),
                RuleOptions.options("first_purchases"),
                _RESULT,
            ),
        ),
        _call(
            "describe",
            "describe",
            "describe",
            "What is in this data, and which threshold is sensible?",
            *(_BASKETS, _TAXONOMY, _STEP, _RESULT),
        ),
        _call(
            "read_baskets", "read", "", "", _BASKETS, _TAXONOMY, _GROUP, ReadOptions.options("keep")
        ),
        _call("read_sequences", "read", "", "", _HISTORIES, _GROUP, ReadOptions.options("keep")),
    ]
}
JOBS = {call.command: call for call in CALLS.values() if call.command}
