"""Forecasting."""

from ..session import Session
from .action_runner import ActionRunner
from .lanes import Lane
from .live_store import LiveStore
from .view_state import ViewState


class Forecasting:
    def __init__(self, session: Session, live: LiveStore, view: ViewState, actions: ActionRunner, lane: Lane) -> None:
        pass
