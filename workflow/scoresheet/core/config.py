"""Every config key, with its type, default and description.

The schema and the table of keys in config/README.md are generated from these classes.
"""

import re
import unicodedata
from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType, field, structs

Policy = Literal["negative", "positive", "wrong", "drop"]
Value = str | int | float | bool

Name = Annotated[str, Meta(min_length=1)]
FolderName = Annotated[str, Meta(pattern=r"^[^./\\\x00][^/\\\x00]{0,99}$")]
Count = Annotated[int, Meta(ge=1)]
Share = Annotated[float, Meta(ge=0, le=1)]
# If the key is not set, the column is recognised by its name. null means that there is none.
Column = Name | None | UnsetType
SeveralColumns = Name | tuple[Name, ...] | None | UnsetType


def about(description: str) -> Meta:
    return Meta(description=description)


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Columns(Section, frozen=True):
    label: Annotated[Name | UnsetType, about("The truth.")] = UNSET
    result: Annotated[
        SeveralColumns,
        about("The prediction. A list, or a pattern with `{system}`, gives a run for each column."),
    ] = UNSET
    score: Annotated[
        SeveralColumns,
        about("Probabilities or logits: one column, a list, or a pattern with `{class}` or "
              "`{system}`."),
    ] = UNSET  # fmt: skip
    grade: Annotated[Column, about("A grade from 0 to 1, in place of classes.")] = UNSET
    text: Annotated[Column, about("The item's text, which identifies it.")] = UNSET
    id: Annotated[Column, about("Identifies the item in place of its text.")] = UNSET
    type: Annotated[
        tuple[Name, ...] | UnsetType,
        about("The type of a positive item. The first non-empty of these columns wins."),
    ] = UNSET
    system: Annotated[Column, about("The system that a row belongs to.")] = UNSET
    dataset: Annotated[Column, about("The dataset that a row belongs to.")] = UNSET
    seed: Annotated[Column, about("The seed. A system has a run for each.")] = UNSET
    fold: Annotated[Column, about("The fold. All folds make one run.")] = UNSET
    sample: Annotated[Column, about("Which of several answers to an item a row is.")] = UNSET
    cluster: Annotated[
        Column, about("Groups items that were sampled together, as one patient's images are.")
    ] = UNSET


class ValueMap(Section, frozen=True):
    positive: Annotated[tuple[Value, ...], about("The cells of the positive class.")] = ()
    negative: Annotated[tuple[Value, ...], about("The cells of the negative class.")] = ()


class AnswerMap(ValueMap, frozen=True):
    missing: Annotated[tuple[Value, ...], about("Further markers of a failure.")] = ()


class Values(Section, frozen=True):
    label: ValueMap = ValueMap()
    result: AnswerMap = AnswerMap()


class Classes(Section, frozen=True):
    positive: Annotated[Name | None, about("What the outputs call the positive class.")] = None
    negative: Annotated[Name | None, about("What they call the negative one.")] = None


class FileSettings(Section, frozen=True, kw_only=True):
    """The keys that can differ from file to file."""

    columns: Columns = Columns()
    positive: Annotated[Value | None, about("The label of the positive class.")] = None
    values: Values = Values()
    classes: Classes = Classes()
    gold: Annotated[Name | None, about("A file that holds the truth.")] = None
    extract: Annotated[
        Name | None, about("A regular expression that finds the answer within a result cell.")
    ] = None
    threshold: Annotated[
        float | None,
        about("With scores alone, the least that counts as positive: 0.5 for probabilities."),
    ] = None
    encoding: Annotated[
        Name | None, about("A Python codec, if not UTF-8, UTF-16, UTF-32 or Windows-1252.")
    ] = None


class Override(FileSettings, frozen=True, kw_only=True):
    runs: Annotated[str, about("A run's name, or a pattern with `*` and `?`.")]
    system: Annotated[Name | None, about("The system that these runs belong to.")] = None
    dataset: Annotated[FolderName | None, about("The dataset that they belong to.")] = None


class Intervals(Section, frozen=True):
    method: Annotated[
        Literal["bayesian", "percentile"],
        about("`percentile` is the classic bootstrap, for matching published numbers."),
    ] = "bayesian"
    level: Annotated[float, Meta(ge=0.5, lt=1), about("The coverage aimed at.")] = 0.95
    draws: Annotated[int, Meta(ge=100, le=1_000_000), about("The number of resamples.")] = 10_000


class Ranking(Section, frozen=True):
    metric: Annotated[
        Name | None,
        about("Any metric, by its name in `metrics.json`. By default `f1_score`, or else "
              "`accuracy` or `roc_auc`."),
    ] = None  # fmt: skip
    alpha: Annotated[
        float, Meta(gt=0, le=0.5), about("The significance level, after Holm's correction.")
    ] = 0.05
    all_pairs_up_to: Annotated[
        int, Meta(ge=2), about("With more in a dataset, each is compared with the leader only.")
    ] = 50
    reference: Annotated[
        Name | None, about("The system, or run, that an ablation is measured against.")
    ] = None


class Naming(Section, frozen=True):
    words: Annotated[
        tuple[FolderName | Annotated[tuple[FolderName, ...], Meta(min_length=1)], ...],
        about("Words in run names that name a dataset. An inner list gives spellings of one."),
    ] = (
        "logic",
        ("logicclimate", "logic_climate", "logic-climate", "climate"),
        *("folio", "nli", "combined"),
    )
    rename: Annotated[
        dict[str, FolderName],
        about("New names, by a dataset's present name or the name of one of its runs."),
    ] = field(default_factory=dict)


class Condition(Section, frozen=True):
    runs: Annotated[str, about("The runs to check: a name, or a pattern.")] = "*"
    metric: Annotated[Name | None, about("By default, the ranking metric.")] = None
    minimum: Annotated[float | None, about("The lowest score that passes.")] = None
    maximum: Annotated[float | None, about("The highest, where lower is better.")] = None
    not_worse_than: Annotated[
        Name | None, about("The run that they may not be significantly worse than.")
    ] = None
    margin: Annotated[
        Annotated[float, Meta(ge=0)] | None,
        about("With `not_worse_than`: they must be shown to be no worse by more than this."),
    ] = None
    answered: Annotated[
        Share | None, about("The share of the items that each of them must answer.")
    ] = None


class TableRow(Section, frozen=True):
    system: Annotated[Name | None, about("The system in this row.")] = None
    runs: Annotated[tuple[Name, ...], about("Or its runs, by names or patterns.")] = ()
    name: Annotated[Name | None, about("What the table calls it.")] = None
    group: Annotated[Name | None, about("A heading that adjacent rows share.")] = None


class Table(Section, frozen=True):
    rows: Annotated[
        tuple[Name | TableRow, ...], about("Systems or runs, in order. By default, every system.")
    ] = ()
    datasets: Annotated[
        tuple[Name, ...] | dict[str, Name | tuple[Name, ...]],
        about("A group of columns each: a list, or headings with the datasets under each."),
    ] = ()
    metrics: Annotated[tuple[Name, ...], about("By default, the ranking metric.")] = ()
    decimals: Annotated[int, Meta(ge=0, le=6), about("The digits after the point.")] = 3
    intervals: Annotated[bool, about("Whether to print each score's interval.")] = False
    caption: Annotated[str, about("Plain text, to which the method is added.")] = ""
    label: Annotated[
        Annotated[str, Meta(pattern=r"^[A-Za-z0-9:._-]+$")] | None, about("For LaTeX's `\\ref`.")
    ] = None


class Page(Section, frozen=True):
    items: Annotated[
        bool, about("`false` leaves items' texts and rows out, for a report to publish.")
    ] = True


class Limits(Section, frozen=True):
    file_mb: Annotated[float, Meta(gt=0), about("The size of a file, unpacked.")] = 2000.0
    cell_mb: Annotated[
        float,
        Meta(gt=0, le=2000),
        about("A cell's length, in millions of characters. A line may be ten times that."),
    ] = 10.0
    rows: Annotated[Count, about("The rows of a file.")] = 50_000_000
    columns: Annotated[Count, about("The columns of a file.")] = 5000
    nesting: Annotated[Count, Meta(le=200), about("The depth of nested fields.")] = 32
    classes: Annotated[Count, Meta(le=30_000), about("The classes of a run.")] = 1000
    runs: Annotated[Count, about("The number of result files, and of runs in one.")] = 5000
    slice_values: Annotated[Count, about("The distinct values in a column to slice by.")] = 20_000


class Reading(FileSettings, frozen=True, kw_only=True):
    """How to read one result file."""

    exclude: tuple[str, ...] = ()
    slices: tuple[str, ...] = ()
    limits: Limits = Limits()
    needs_positive: bool = False  # The policy is `negative` or `positive`, so it needs one.


class Scoring(Section, frozen=True):
    """How to turn a run's predictions into scores."""

    missing: Policy | None = None
    intervals: Intervals = Intervals()
    seed: int = 0
    ranking_metric: str | None = None  # Slices are scored by this too.


class Config(FileSettings, frozen=True, kw_only=True):
    """Scoresheet's config. Every key is optional."""

    results: Annotated[Name, about("The folder of the `*_results.csv` files.")] = "results"
    reports: Annotated[
        str, Meta(pattern=r"^[^{}<>]+$"), about("The folder to write to.")
    ] = "reports"  # fmt: skip
    inputs: Annotated[
        tuple[Name, ...], about("Files, folders, globs or path patterns, in place of `results`.")
    ] = ()
    exclude: Annotated[tuple[Name, ...], about("Runs to leave out, by names or patterns.")] = ()
    overrides: Annotated[
        tuple[Override, ...], about("Settings for some runs only. Later entries win.")
    ] = ()
    missing: Annotated[
        Policy | None,
        about("What a missing prediction counts as: `wrong`, or `negative` in NL2FOL's files."),
    ] = None
    intervals: Intervals = Intervals()
    seed: Annotated[
        int, Meta(ge=0, le=2**32 - 1), about("Seeds the resampling and the random baseline.")
    ] = 0
    slices: Annotated[tuple[Name, ...], about("Further columns to break the scores down by.")] = ()
    ranking: Ranking = Ranking()
    datasets: Naming = field(default_factory=Naming)
    gate: Annotated[tuple[Condition, ...], about("Conditions that decide the exit status.")] = ()
    tables: Annotated[
        dict[FolderName, Table], about("Tables for a paper, by the name of their files.")
    ] = field(default_factory=dict)
    figures: Annotated[
        tuple[Literal["png", "pdf", "svg"], ...], about("Formats for each figure besides PNG.")
    ] = ()
    page: Page = Page()
    limits: Limits = Limits()

    @property
    def scoring(self) -> Scoring:
        return Scoring(self.missing, self.intervals, self.seed, self.ranking.metric)

    @property
    def needs_positive(self) -> bool:
        return self.missing in ("negative", "positive")

    def overrides_of(self, run: str) -> list[Override]:
        return [override for override in self.overrides if matches(override.runs, run)]

    def reading(self, run: str) -> Reading:
        """How to read the file of this name: the top-level keys, with its overrides applied."""
        keys = {name: getattr(self, name) for name in Reading.__struct_fields__}
        for override in self.overrides_of(run):
            for name, value in non_default_keys(override, FileSettings()).items():
                if isinstance(value, Section):
                    value = structs.replace(keys[name], **non_default_keys(value, type(value)()))
                keys[name] = value
        return Reading(**keys)


def non_default_keys(section: Section, defaults: Section) -> dict[str, object]:
    """The keys of `defaults` that have another value in `section`, with that value."""
    given = structs.asdict(section)
    return {
        name: given[name]
        for name, default in structs.asdict(defaults).items()
        if given[name] != default
    }


def matches(pattern: str, run: str) -> bool:
    """Only * and ? are special, so that a name with brackets matches itself."""
    # macOS may store an accented file name in a different Unicode form from the one typed.
    pattern, run = (unicodedata.normalize("NFC", text) for text in (pattern, run))
    expression = re.escape(pattern).replace(r"\*", ".*").replace(r"\?", ".")
    return re.fullmatch(expression, run, re.DOTALL) is not None
