"""The champion as an object that scores a data frame, reading it just as a scoring run would."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from risklist.models.data.arrays import Floats
from risklist.models.estimators.risk_model import RiskModel
from risklist.settings.study import ReadOptions, Settings
from risklist.tasks.db import Workspace, aliased, column_types, connect, matrix
from risklist.tasks.sources.files.text import fold
from risklist.tasks.sources.locations import Location
from risklist.tasks.sources.tables import Source
from risklist.tasks.sources.types.columns import coded
from risklist.tasks.sources.types.features import feature_readings
from risklist.tasks.store.models import require_champion, risk_model


@dataclass(frozen=True)
class StoredModel:
    model_id: str
    name: str
    _model: RiskModel = field(repr=False)
    _options: ReadOptions = field(repr=False)

    @classmethod
    def of_champion(cls, study: Settings) -> Self:
        champion = require_champion(study)
        options = study.read.options("population" if study.data.population else "history")
        return cls(champion["model_id"], champion["name"], risk_model(study, champion), options)

    def predict_proba(self, frame: pd.DataFrame) -> Floats:
        """Return two columns, as scikit-learn does: one less the risk, and the risk."""
        features = self._model.features
        wanted = {fold(feature.name) for feature in features}
        workspace = Workspace(Path.cwd())
        with connect(workspace) as con:
            own = frame[[name for name in frame.columns if fold(str(name)) in wanted]]
            con.register("frame", own.assign(risklist_position=0))
            origin = Location(
                "the frame", "query", column_types(con, "from frame"), options=self._options
            )
            source = Source(origin, workspace, "frame", len(frame), (len(frame),), (), "", "")
            readings = feature_readings(con, source, features)
            selected = {f"f{j}": coded(f, readings[j]) for j, f in enumerate(features)}
            risks = self._model.risks(matrix(con, f"select {aliased(selected)} from frame"))
        return np.column_stack([1 - risks, risks])
