"""Words that say nothing by themselves: articles, conjunctions, prepositions, pronouns and forms of "to be".

The usual lists also hold words such as "bill", "fire", "not" and "why", which can be all that a short text needs.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from lsmm._support.arrays import Indices
from lsmm._support.stored import Stored
from lsmm.datasets.dataset import Dataset

_BY_LANGUAGE = {
    "Dutch": "aan als bij dat de den die dit een en er het hij ik in is je met naar of om op te van voor we ze zijn",
    "English": """a about an and are as at be been being but by did do does for from had has have he her him his if in
        into is it its me my of on or our she so than that the their them then there these they this those to was we
        were will with would you your""",
    "Finnish": "ja jos kuin kun me minä mutta ne niin oli olla on ovat se sekä sen sinä tai te tämä että hän",
    "French": """au aux avec ce ces dans de des du elle en est et il ils je la le les mais mon nous ou par pour que qui
        se sont sur un une vous""",
    "German": """aber als am an auf aus bei das dass dem den der des die ein eine einem einen einer er es für hat ich im
        in ist mein mit oder sie sind und von war wir zu zum zur""",
    "Italian": "al che con da dei del della di ed gli ha ho il in io la le lo ma mi nel per si sono su un una uno",
    "Portuguese": "ao as com da das de do dos ela ele em eu mas na no os ou para por que se um uma",
    "Russian": "во вы для до за из как ко мы на но об он она они от по со то что это",  # noqa: RUF001
    "Spanish": "al con de del el ella en es la las lo los me mi para pero por que se su un una yo",
    "Swedish": "att av de den det du en ett för han har hon jag med men och om på som till var vi är",
}
_LEAST_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class StopWords:
    words: list[str]
    features: Annotated[Indices, Stored("stops?", below="features")]  # those that count them

    @classmethod
    def of(cls, data: Dataset) -> "StopWords":
        """Those of the language whose list covers most of these texts, or of English if none covers much."""
        places = np.concatenate([np.arange(span.start, span.stop) for span in data.spans("text").values()])
        counted = [data.feature_names[place].rpartition(":")[2] for place in places]
        counts: Counter[str] = Counter()
        for word, total in zip(counted, np.ravel(data.X.sum(axis=0))[places].tolist(), strict=True):
            counts[word] += total
        lists = {language: words.split() for language, words in _BY_LANGUAGE.items()}
        covered = {language: sum(counts[word] for word in words) for language, words in lists.items()}
        best = max(covered, key=covered.__getitem__)
        words = set(lists[best if covered[best] > _LEAST_SHARE * counts.total() else "English"])
        return cls(sorted(words), places[np.array([word in words for word in counted], bool)])
