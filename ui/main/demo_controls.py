"""The controls that appear beside the tabs while a store of the demo is in front."""

from collections.abc import Mapping

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QWidget

from ebbscope.ui.widgets.builders import CommandButton, row


class DemoControls(QWidget):
    """The check box that runs the simulated agent, and the button that resets the demo."""

    def __init__(self, commands: Mapping[str, QAction]) -> None:
        super().__init__()
        self._agent, self._reset = commands["agent"], commands["reset-demo"]
        self.switch, self.reset = QCheckBox(self._agent.text()), CommandButton(self._reset, self._reset.text(), "link")
        self.setLayout(row(self.switch, self.reset, margins=(8, 0, 8, 4)))
        self.switch.clicked.connect(lambda: self._agent.trigger())

    def refresh(self) -> None:
        self.setVisible(self._agent.isChecked() or self._reset.isVisible())
        self.switch.setChecked(self._agent.isChecked())
        self.switch.setEnabled(self._agent.isEnabled())
        self.switch.setToolTip(self._agent.toolTip())
