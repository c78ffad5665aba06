"""The champion as an object that scores a data frame, reading it just as a scoring run would."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from risklist.models.arrays import Floats
from risklist.models.risk_model import RiskModel
from risklist.study import ReadOptions, Study
from risklist.tasks.columns import coded
from risklist.tasks.features import feature_readings
from risklist.tasks.origins import Origin
from risklist.tasks.registry import require_champion, risk_model
from risklist.tasks.sources import Source
from risklist.tasks.text_files import fold
from risklist.tasks.warehouse import Workspace, aliased, column_types, connect, matrix


@dataclass(frozen=True)
class StoredModel:
    model_id: str
    name: str
    _model: RiskModel = field(repr=False)
    _options: ReadOptions = field(repr=False)

    @classmethod
    def of_champion(cls, study: Study) -> Self:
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
            origin = Origin(
                "the frame", "query", column_types(con, "from frame"), options=self._options
            )
            source = Source(origin, workspace, "frame", len(frame), (len(frame),), (), "", "")
            readings = feature_readings(con, source, features)
            selected = {f"f{j}": coded(f, readings[j]) for j, f in enumerate(features)}
            risks = self._model.risks(matrix(con, f"select {aliased(selected)} from frame"))
        return np.column_stack([1 - risks, risks])
