"""The yardstick of time and of accuracy: one XGBoost of 250 trees of depth 3, on every row."""

from typing import Any

import pandas as pd


def plain_model() -> Any:
    from xgboost import XGBClassifier

    shape = {"n_estimators": 250, "max_depth": 3, "subsample": 0.8, "colsample_bytree": 0.5}
    # One category at a time: sets of hundreds of codes fit noise, and would flatter the portal.
    return XGBClassifier(
        learning_rate=0.05, enable_categorical=True, max_cat_to_onehot=10_000, **shape
    )


def plain_input(features: pd.DataFrame) -> pd.DataFrame:
    """With columns and categories numbered, as XGBoost refuses or misreads some names."""

    def numbered(cells: pd.Series) -> pd.Series:
        if pd.api.types.is_numeric_dtype(cells):
            return cells
        cells = cells.astype("category")
        return cells.cat.rename_categories(range(len(cells.cat.categories)))

    return pd.DataFrame({f"f{at}": numbered(features[name]) for at, name in enumerate(features)})
