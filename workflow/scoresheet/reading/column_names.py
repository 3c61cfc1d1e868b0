"""The usual names of columns, and what a header's names alone say of a table."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from scoresheet.core.config import Columns
from scoresheet.reading.vocabulary import normalize_name

# The names in NL2FOL's files.
LABEL, RESULT, TEXT, TYPES = "label", "result", "articles", ("updated_label", "logical_fallacies")

TRUE = "true|actual|gold|golden|gt|ground_?truth|truth"
_FORM = "ids?|idx|index|names?|text|str|num|numeric|int|enc|encoded|code|binary"
_KIND = "labels?|class(es)?|answers?|category|values?|y"
_NO_ITEM = "request|response|completion|run|trace|job|batch|model|fold|seed|class|label|target"
PREDICTED = r"(y[\W_]?)?pred(ict(ed|ions?)?|s)?|y[\W_]?hat|oof"
# By role, the spellings from the surest on. They match whole names in lower case, with _ for
# whatever parts the words. Predictions and scores are also known by a word within the name.
_USUAL = {
    "label": (
        rf"(y_?)?({TRUE})s?(_.+)?|.+_({TRUE})|(labels?|targets?)(_({_FORM}))?"
        rf"|y_?(test|val|real|obs)|obs|observed|(real|correct|expected|reference|target)_({_KIND})",
        rf"{_KIND}|real|expected(_.+)?|references?|outcome|.+_(labels?|targets?|class)|target_.+",
    ),
    "result": (
        PREDICTED,
        "results?",
        "(model|llm|final|parsed|extracted)_(answer|output|response|label)s?",
        "answers?|outputs?|responses?|estimate",
    ),
    "grade": ("(.+_)?(is_)?correct(ness)?|grade|exact_match",),
    "text": (TEXT, "(input_|clean_|raw_)?texts?", "sentence|question|review|tweet|message|input"),
    "id": (
        "id|uid|guid|qid|(item|example|sample|instance|doc|question|image|row)_?(id|idx|index)",
        "idx|index|file_?(name|path)?|(image|img)(_name|_path|_file)?|path",
        "|unnamed_0|index_level_0",
        rf"(?!.*({_NO_ITEM}|{TRUE}|pred)).+_id",
    ),
    "system": ("(model|system|classifier)(_name)?",),
    "dataset": ("dataset(_name)?",),
    "seed": ("(random_)?seed",),
    "fold": ("(cv_|k_?)?fold(_id|_idx)?|resample",),
    "sample": ("sample|epoch|repeat|repetition|rep|trial|attempt",),
}
SCORE = (
    r"(y[\W_]?)?(prob(as?|s|abilit(y|ies))?|scores?|logits?|decision[\W_]?function)"
    r"|(?<!top_)p(?![\W_]?val)"
)
LOGIT = r"(?<!prob_)logits?|log[\W_]?prob[a-z]*|decision[\W_]?(function|score)|margin"
CONFIDENCE = r"conf|confidence|certainty|(max|top1?)[\W_]?(prob[a-z]*|score)|prob[a-z]*[\W_]?max$"
# These say what form a value has, not whose it is.
FILLER = rf"{PREDICTED}|{SCORE}|{_KIND}|{_FORM}|of|is|output"
_ABOUT_A_PREDICTION = r"correct(ness)?|match|error|time|reason(ing)?|explanation"

_EDGE = "(?<=[a-z])(?=[A-Z])"


@lru_cache(maxsize=4096)
def words(name: str) -> str:
    """`y_true` for `Y-True`, `y.true` and `yTrue`."""
    return "_".join(re.findall(r"[^\W_]+", normalize_name(re.sub(_EDGE, "_", name))))


def has(name: str, word: str) -> bool:
    return _word(word).search(name) is not None


def without(name: str, word: str) -> str:
    """What is left of the name, in its own spelling: `SVM` of `Pred_SVM`."""
    parts = _word(word).sub("\0", name).split("\0")
    return "_".join(filter(None, (part.strip(" _.:-()[]=") for part in parts)))


@lru_cache
def _word(word: str) -> re.Pattern[str]:
    return re.compile(rf"(?:(?<![A-Za-z])|{_EDGE})(?i:{word})(?:(?![A-Za-z])|{_EDGE})")


def usual(names: Sequence[str], role: str) -> list[list[int]]:
    """The columns with a usual name for the role, in groups from the surest on."""
    return [list(group) for group in _usual(tuple(names), role)]


@lru_cache(maxsize=256)
def _usual(names: tuple[str, ...], role: str) -> list[list[int]]:
    ranks = [_rank(name, role) for name in names]
    groups = [[i for i, each in enumerate(ranks) if each == rank] for rank in range(4)]
    if role == "label" and not groups[0]:
        # Beside `predicted_topic`, the truth is `topic`.
        subjects = {words(without(name, PREDICTED)) for name in names if _rank(name, "result") == 0}
        groups[0] = [i for i, name in enumerate(names) if words(name) in subjects - {""}]
    return [group for group in groups if group]


@lru_cache(maxsize=65_536)
def _rank(name: str, role: str) -> int | None:
    if len(name) > 100 or name.count(" ") > 5:
        return None
    if role == "score":
        return 0 if has(name, SCORE) or has(name, "confidence") else None
    if role in ("label", "result"):
        if name in TYPES or _rank(name, "score") is not None:
            return None
        if has(name, PREDICTED):
            return 0 if role == "result" and not has(name, _ABOUT_A_PREDICTION) else None
    spellings = enumerate(_USUAL.get(role, ()))
    return next((rank for rank, each in spellings if re.fullmatch(each, words(name))), None)


def names_items(name: str) -> bool:
    """Whether the name is a usual one for the items' own ids, as `patient_id` is not."""
    return _rank(name, "id") in (0, 1, 2)


def named(names: Sequence[str], stated: str) -> dict[int, dict[str, str]]:
    """The columns that config means by a name or a pattern, and what stands for its fields."""
    same: dict[int, dict[str, str]] = {
        i: {} for i in _places(tuple(names)).get(normalize_name(stated), ())
    }
    pattern, fields = re.subn(r"\\\{(system|class)\\\}", r"(?P<\1>.+)", re.escape(stated))
    if same or not fields or max(map(stated.count, ("{system}", "{class}"))) > 1:
        return same
    found = ((i, re.fullmatch(pattern, n.strip(), re.IGNORECASE)) for i, n in enumerate(names))
    return {index: match.groupdict() for index, match in found if match}


@lru_cache(maxsize=16)
def _places(names: tuple[str, ...]) -> dict[str, list[int]]:
    places = defaultdict(list)
    for index, name in enumerate(names):
        places[normalize_name(name)].append(index)
    return dict(places)


def candidates(names: Sequence[str], columns: Columns, role: str) -> list[int]:
    """The likeliest columns for a role: those that config names, or else the surest."""
    stated = getattr(columns, role)
    if isinstance(stated, str | tuple):
        listed = [stated] if isinstance(stated, str) else stated
        return [index for each in listed for index in named(names, each)]
    return [] if stated is None else next(iter(usual(names, role)), [])


def fit(names: Sequence[str], columns: Columns, *, gold: bool) -> int:
    """0 if no name has a role in scoring, 1 if some have, and 2 if they may be enough."""
    truth, result, score, grade = (
        set(candidates(names, columns, role)) for role in ("label", "result", "score", "grade")
    )
    answers = result | score
    if (answers and (gold or (truth and len(truth | answers) > 1))) or (grade and len(names) > 1):
        return 2
    return int(bool(truth or answers or grade))
