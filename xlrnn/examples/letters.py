"""The next letter: a recurrent network spells three words that share their letters."""

from itertools import pairwise
from pathlib import Path

from xlrnn.examples.parts.cases import HEADINGS_ROW, Computed
from xlrnn.examples.parts.lesson import LEFT, LOWER, RIGHT, TOP, Lesson
from xlrnn.examples.parts.neurons import one_hot, softmax, tanh
from xlrnn.messages import tr

_HIDDEN = ["h1", "h2", "h3"]
_WRITTEN = 4  # letters that the network adds to the one that it is given


def build(path: Path) -> None:
    words = tr("TENT. NEST. SEEN.").split()
    alphabet = list(dict.fromkeys("".join(words)))
    steps = [(now, following, min(place, 1)) for word in words for place, (now, following) in enumerate(pairwise(word))]
    note = tr("The same letter is followed by different ones, so the network must remember how the word began.")
    lesson = Lesson(path, tr("The next letter: a tiny language model"), note, training=len(steps), shown=_WRITTEN)
    into_hidden = lesson.weights(TOP, LEFT + 7, tr("Hidden layer"), _HIDDEN, alphabet + _HIDDEN)
    into_output = lesson.weights(TOP + 6, LEFT + 7, tr("Output"), alphabet, _HIDDEN)
    lesson.sheet.put(LOWER, RIGHT, tr("Give it a first letter"), "heading")
    first = lesson.sheet.put(LOWER + 1, RIGHT, alphabet[0], "input center bold")
    lesson.sheet.drop_down(first.area, [word[0] for word in words])

    table = lesson.cases
    letter = table.data(tr("Letter"), [tr("Letter")], [*([now] for now, _, _ in steps), [Computed(first)]])
    goes_on = [later for _, _, later in steps] + [min(place, 1) for place in range(_WRITTEN)]
    keep = table.continuation(tr("Same word"), goes_on)
    answer = table.data(tr("Answer"), [tr("Answer")], [[following] for _, following, _ in steps])
    inputs = table.layer(tr("Inputs"), tr("1 for this letter"), one_hot(letter, alphabet), "cell center integer")
    sums = into_hidden.weighted_sums(inputs, table.row_above(0, len(_HIDDEN)), keep.cell())
    hidden = table.layer(tr("Hidden state"), tr("h = tanh(weights × letter + weights × h above + bias)"), tanh(sums))
    scores = table.layer(tr("Output"), tr("weights × h + bias"), into_output.weighted_sums(hidden))
    chances = table.layer(tr("Probability"), tr("softmax: shares that add up to 1"), softmax(scores))
    names = chances.span(row=HEADINGS_ROW)
    likeliest = f"INDEX({names},MATCH(MAX({chances.span()}),{chances.span()},0))"
    pick = table.layer(tr("Pick"), tr("the likeliest letter"), {tr("Pick"): likeliest}, "cell center")
    targets = table.layer(tr("Targets"), tr("1 for the right letter"), one_hot(answer, alphabet), "cell center integer")
    for case in table.shown[1:]:  # each pick is the next step's letter
        table.sheet.formula(letter.at(case).row, letter.area.left, pick.at(case - 1).a1, "cell center")

    lesson.excerpt(TOP, LEFT, tr("Letter by letter"), table.training, letter, hidden, pick, answer)
    lesson.picture(LOWER + 1, RIGHT + 1, [[pick.at(case) for case in table.shown]], scale=None)
    caption = tr("loss = sum of (probability − target)²; right if the pick is the answer")
    lesson.finish(table.score(chances, targets, f"{pick.cell()}={answer.cell()}", caption), rate=1)
