"""The champion as an object that scores a data frame, reading it just as a scoring run would."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from risklist.models.data.arrays import Floats
from risklist.models.estimators.risk_model import RiskModel
from risklist.models.reasons.shapley import Background, contributions
from risklist.settings.study import ReadOptions, Settings
from risklist.tasks.db import Workspace, column_types, connect, fetch_matrix
from risklist.tasks.sources.locations import Location
from risklist.tasks.sources.names import fold
from risklist.tasks.sources.tables import Table
from risklist.tasks.sources.types.coding import coded_columns
from risklist.tasks.sources.types.columns import read_features
from risklist.tasks.store.models import require_champion, risk_model


@dataclass(frozen=True)
class StoredModel:
    model_id: str
    name: str
    _model: RiskModel = field(repr=False)
    _options: ReadOptions = field(repr=False)
    _background: Background = field(repr=False)

    @classmethod
    def of_champion(cls, study: Settings) -> Self:
        champion = require_champion(study)
        options = study.read.options("population" if study.data.population else "history")
        model = risk_model(study, champion)
        background = Background.from_json(champion["background"])
        return cls(champion["model_id"], champion["name"], model, options, background)

    def predict_proba(self, frame: pd.DataFrame) -> Floats:
        """Return two columns, as scikit-learn does: one less the risk, and the risk."""
        risks = self._model.risks(self._coded(frame))
        return np.column_stack([1 - risks, risks])

    def explain(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return each feature's Shapley value, in logits, with the frame's index.

        A row sums to its logit, less the population's mean logit. Raises RisklistError for an
        estimator of your own whose values cannot be worked out exactly.
        """
        parts = contributions(self._model, self._background, self._coded(frame))
        return pd.DataFrame(parts, frame.index, [feature.name for feature in self._model.features])

    def _coded(self, frame: pd.DataFrame) -> Floats:
        features = self._model.features
        wanted = {fold(feature.name) for feature in features}
        workspace = Workspace(Path.cwd())
        with connect(workspace) as con:
            needed = frame[[name for name in frame.columns if fold(str(name)) in wanted]]
            con.register("frame", needed.assign(risklist_position=0))
            location = Location(
                "the frame", "query", column_types(con, "from frame"), options=self._options
            )
            table = Table(location, workspace, "frame", len(frame), (len(frame),), "")
            columns = read_features(con, table, features).values()
            selected = coded_columns(features, [column.reading for column in columns])
            return fetch_matrix(con, f"select {selected} from frame")
