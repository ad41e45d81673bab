"""What the text beside a cell says about it, in the languages of the sheets that people bring."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import cast

from xlrnn.formula.address import Cell, row_and_column
from xlrnn.formula.snapshot import Snapshot


def _words(stems: str, whole: str = "") -> re.Pattern[str]:
    """`stems` may be part of a longer word."""
    return re.compile("|".join(stems.split() + [f"(?<![a-z]){word}(?![a-z])" for word in whole.split()]))


LOSS_WORDS = _words(
    "loss cost error erreur fehler likelihood entropy objective squared residual perd custo strat błąd błęd "
    "profit sharpe distance deviance chi.?sq χ "
    "利益 距離 残差 誤差 損失 目的関数 コスト 尤度 误差 损失 오차 손실",  # not a message
    "r?mse sse ssr rss mae mape mad nll ll err erro q",  # not a message
)
ERROR_WORDS = _words(  # those of the words for a loss that a cost or a profit never has
    "loss(?!es) square 二乗 error erreur fehler entropy residual likelihood "
    "誤差 損失 残差 尤度 误差 损失",  # not a message
    "r?mse sse ssr rss mae nll",  # not a message
)
GAIN_WORDS = _words("profit revenue utility sharpe maximi[sz]e 利益 利潤 効用 最大化")  # not a message
ACCURACY_WORDS = _words(
    "accura correct precis acerto acierto acurác exactitud genauigkeit dokładno "
    "正解率 正当率 正答率 正解数 精度 的中 認識率 准确 正确率 정확",  # not a message
    "acc hits? right score",  # not a message
)
SCORE_WORDS = re.compile(f"{LOSS_WORDS.pattern}|{ACCURACY_WORDS.pattern}")
WEIGHT_WORDS = _words(
    "weight bias param coef kernel filter thresh intercept slope peso pesi poids gewicht wag[ai] "
    "重み 荷重 フィルタ カーネル ウェイト バイアス 閾値 しきい値 係数 パラメ 权重 가중치",  # not a message
    "w b theta wx wh wo wq wk wv",  # not a message
)
GRADIENT_WORDS = _words(r"grad deriv ∂ ∇ \bd[a-z]*/d 勾配 偏微分 梯度", "dw db")
LIKELIHOOD_WORDS = _words("likelihood 尤度 似然", "ll lnl logl loglik")  # not a message
NEGATIVE_WORDS = _words("neg ^\\s*[-−] 負 deviance", "nll")  # not a message
TEST_WORDS = _words(
    "test valid hold.?out held.?out out.of.sample unseen テスト 検証 評価用 測試 测试 验证", "val"
)  # not a message
TRAINING_WORDS = _words("train (?<!of.)in.sample 訓練 学習 教師 训练", "fit")  # not a message
# Never weights; then what is a setting only beside a network, since a fit may well solve for a rate or a mean.
OPTIMISER_WORDS = _words("learn taxa momentum epsilon 学習率 学習係数 学习率 학습률", "lr eta η")  # not a message
CONSTANT_WORDS = _words(
    "known fixed given samples count constants assumption ^population$ "  # not a message
    "件数 個数 データ数 固定 刻み 既知 総人口",  # not a message
    "dt step",  # not a message
)
UNKNOWN_WORDS = _words(
    "estimat unknown guess variable solve adjust 推定 未知 求める 変数 変化させる",  # not a message
    "fit fitted fitting",  # not a message
)
SETTING_WORDS = _words(
    "decay scale discount dimension temperature dropout leak mean average deviation "
    "スケール ゲイン 割引 次元 温度 平均 標準偏差",  # not a message
    "rate gain alpha α lambda λ gamma γ std stdev sd min max",  # not a message
)
LEARNING_RATE_WORDS = _words("learning.?rate learn.?rate aprendiza lernrate 学習率 学習係数 学习率 학습률", "lr eta η")
_LONGEST_LIST = 12
_WIDEST_GAP = 2  # empty cells between a cell and its label
KnownHeadings = dict[tuple[Cell, bool], str]  # so that a long column is not climbed again for each of its cells


def labels(snapshot: Snapshot, cell: Cell) -> list[str]:
    """The nearest text to the left and the nearest above, if only a few empty cells lie between."""
    return list(filter(None, (_past_a_gap(snapshot, cell, up, _WIDEST_GAP) for up in (False, True))))


def heading(snapshot: Snapshot, cell: Cell, *, of_column: bool, gap: int) -> str:
    """The nearest text above or to the left, if only numbers lie between, or `gap` empty cells."""
    return _past_a_gap(snapshot, cell, of_column, gap) or _past_numbers(snapshot, cell, of_column, {})


def headings(snapshot: Snapshot, cell: Cell, known: KnownHeadings | None = None) -> list[str]:
    known = {} if known is None else known
    return list(filter(None, (_past_numbers(snapshot, cell, up, known) for up in (False, True))))


def all_labels(snapshot: Snapshot, cell: Cell, known: KnownHeadings | None = None) -> list[str]:
    return labels(snapshot, cell) + headings(snapshot, cell, known)


def title(snapshot: Snapshot, cell: Cell) -> str:
    """In a list of labels with a number beside each, the line that heads it."""
    for row in range(cell.row - 1, max(cell.row - _LONGEST_LIST, 0), -1):
        label = snapshot.value(Cell(cell.sheet, row, max(cell.column - 1, 1)))
        if type(label) is not str:
            break
        if snapshot.value(cell._replace(row=row)) is None:
            return label
    return ""


def label_of(snapshot: Snapshot, cell: Cell) -> str:
    """What the sheet calls a cell; empty if it does not say."""
    return " ".join(headings(snapshot, cell) or labels(snapshot, cell)[:1])


def mentions(texts: Iterable[str], words: re.Pattern[str]) -> bool:
    return any(words.search(unicodedata.normalize("NFKC", text).casefold()) for text in texts)


def is_labelled(snapshot: Snapshot, cell: Cell, words: re.Pattern[str]) -> bool:
    return mentions(labels(snapshot, cell), words)


def labelled_rate(snapshot: Snapshot, sheet: str) -> Cell | None:
    """The sheet's learning rate, if exactly one positive number is labelled so."""
    values = snapshot.sheets[sheet].values
    texts = [key for key, value in values.items() if type(value) is str and mentions([value], LEARNING_RATE_WORDS)]
    rates = []
    for row, column in map(row_and_column, texts):
        beside = Cell(sheet, row, column + 1), Cell(sheet, row + 1, column), Cell(sheet, row, column + 2)
        rates += [cell for cell in beside if type(snapshot.value(cell)) is float][:1]
    return rates[0] if len(set(rates)) == 1 and cast(float, snapshot.value(rates[0])) > 0 else None


def _before(snapshot: Snapshot, cell: Cell, up: bool) -> Iterator[tuple[Cell, str | None, bool]]:
    """The cells above it or to its left, the nearest first, each with its text and whether it holds anything."""
    sheet, row, column = cell
    for place in range((row if up else column) - 1, 0, -1):
        other = Cell(sheet, place, column) if up else Cell(sheet, row, place)
        value = snapshot.value(other)
        yield other, value.strip() if type(value) is str else None, value is not None or bool(snapshot.formula(other))


def _past_a_gap(snapshot: Snapshot, cell: Cell, up: bool, gap: int) -> str:
    return next((text or "" for _, text, filled in islice(_before(snapshot, cell, up), gap + 1) if filled), "")


def _past_numbers(snapshot: Snapshot, cell: Cell, up: bool, known: KnownHeadings) -> str:
    passed, found = [(cell, up)], ""
    for other, text, filled in _before(snapshot, cell, up):
        if text is not None or not filled or (other, up) in known:
            found = known[other, up] if filled and text is None else text or ""
            break
        passed.append((other, up))
    known.update(dict.fromkeys(passed, found))
    return found
