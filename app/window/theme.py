"""Colours and the style sheet. Accepted and rejected use a colour-blind-safe blue and orange."""

from PyQt6.QtGui import QColor, QPalette

GROUND, CARD, RAISED, EDGE = "#171b21", "#20262e", "#2c343f", "#3b4552"
TEXT, QUIET, FAINT = "#e8ecf1", "#a3aebb", "#6b7785"
ACCENT, ACCEPTED, REJECTED, WARNING = "#2a74b8", "#56b4e9", "#f08a3c", "#f0c75e"
FAULT = "#66300f"
ACCEPTED_INK, REJECTED_INK = "#0072b2", "#d55e00"
"""The same pair, dark enough to draw on a bright slide."""
VERDICTS = {"suspicious": REJECTED, "atypical": WARNING, "negative": ACCEPTED}
FINDINGS = {"critical": "#ff6b6b", "abnormal": REJECTED, "normal": ACCEPTED}
"""The signer's results."""

STYLE = f"""
QWidget {{ color: {TEXT}; font-size: 13px; }}
QWidget:disabled {{ color: {FAINT}; }}
QDialog, QWidget[role=ground] {{ background: {GROUND}; }}
QFrame[role=card] {{ background: {CARD}; border-radius: 8px; }}
QFrame[role=header] {{ background: {CARD}; }}
QFrame[role=notice] {{ background: #1d3a55; border-radius: 8px; }}
QFrame[role=fault] {{ background: {FAULT}; border-radius: 8px; }}
QLabel, Message, QScrollArea, QWidget[role=clear] {{ background: transparent; border: none; }}
Message {{ padding: 0; }}
QLabel[role=brand] {{ font-size: 16px; font-weight: bold; color: {ACCEPTED}; padding-right: 14px; }}
QFrame[role=title] {{ font-size: 17px; font-weight: bold; }}
QFrame[role=heading] {{ font-weight: bold; }}
QFrame[role=quiet] {{ color: {QUIET}; font-size: 12px; }}
QFrame[role=warning] {{ color: {WARNING}; font-size: 12px; }}
QLabel[role=stamp] {{ color: {WARNING}; border: 1px solid {WARNING}; border-radius: 4px;
    padding: 1px 5px; font-size: 11px; font-weight: bold; }}
QPushButton {{ background: {RAISED}; border: 1px solid {RAISED}; border-radius: 6px;
    padding: 6px 10px; outline: none; }}
QPushButton:hover {{ background: {EDGE}; }}
QPushButton:focus {{ border-color: {QUIET}; }}
QPushButton:checked {{ background: #1d3a55; border-color: {ACCEPTED}; }}
QPushButton[role=primary] {{ background: {ACCENT}; font-weight: bold; padding: 6px 16px; }}
QPushButton[role=primary]:hover {{ background: #3585cf; }}
QPushButton:disabled {{ background: transparent; color: {FAINT}; }}
QPushButton:checked:disabled {{ border-color: {FAINT}; color: {QUIET}; }}
QPushButton[role=small] {{ border: none; padding: 0; font-size: 12px; max-width: 20px; }}
QCheckBox::indicator {{ width: 12px; height: 12px; border: 1px solid {QUIET}; border-radius: 3px; }}
QCheckBox::indicator:checked {{ background: {ACCEPTED}; }}
QPushButton[role=tab] {{ background: transparent; border: none; border-radius: 0; color: {QUIET};
    border-bottom: 3px solid transparent; padding: 11px 16px 8px; font-size: 14px; }}
QPushButton[role=tab]:checked {{ color: {TEXT}; border-bottom-color: {ACCEPTED}; }}
QPushButton[role=page] {{ padding: 2px 8px; }}
QLineEdit, QPlainTextEdit {{ background: {GROUND}; border: 1px solid {EDGE}; border-radius: 6px;
    padding: 5px; selection-background-color: {ACCENT}; }}
QLineEdit:focus, QPlainTextEdit:focus {{ border-color: {ACCEPTED}; }}
QLineEdit:disabled, QComboBox:disabled {{ color: {QUIET}; }}
QComboBox, QAbstractSpinBox {{ min-height: 24px; }}
QAbstractSpinBox {{ background-color: {RAISED}; }}
QProgressBar {{ background: {RAISED}; border: none; border-radius: 4px; max-height: 8px; }}
QProgressBar::chunk {{ background: {ACCEPTED}; border-radius: 4px; }}
QTableView, QListView {{ background: {CARD}; border: none; outline: none;
    selection-background-color: {ACCENT}; }}
QHeaderView, QHeaderView::section {{ background: {CARD}; color: {QUIET}; border: none; }}
QHeaderView::section {{ border-bottom: 1px solid {EDGE}; padding: 6px 3px; }}
QScrollBar {{ background: transparent; border: none; }}
QScrollBar:vertical {{ width: 10px; }}
QScrollBar:horizontal {{ height: 10px; }}
QScrollBar::handle {{ background: {EDGE}; border-radius: 5px; }}
QScrollBar::handle:vertical {{ min-height: 28px; }}
QScrollBar::handle:horizontal {{ min-width: 28px; }}
QAbstractScrollArea::corner {{ background: transparent; border: none; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
QMenu {{ background: {RAISED}; border: 1px solid {EDGE}; padding: 4px; }}
QMenu::item {{ padding: 5px 14px; }}
QMenu::item:selected {{ background: {ACCENT}; }}
QToolTip {{ background: {RAISED}; color: {TEXT}; border: 1px solid {EDGE}; padding: 4px; }}
"""


def verdict_colour(verdict: str | None, urgent: bool) -> str:
    return VERDICTS.get("suspicious" if urgent else verdict or "", TEXT)


def palette() -> QPalette:
    """Colours for the widgets that the style sheet does not cover."""
    colours = QPalette(QColor(RAISED), QColor(GROUND))
    role = QPalette.ColorRole
    for part, colour in {
        role.Base: CARD,
        role.Highlight: ACCENT,
        role.HighlightedText: TEXT,
        role.PlaceholderText: FAINT,
    }.items():
        colours.setColor(part, QColor(colour))
    return colours
