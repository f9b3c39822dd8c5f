"""One message, over the whole screen."""

from functools import partial

from ninefold.conversation.rows import Row
from tui.app.dialogs.dialog import Viewer
from tui.app.widgets.detail import detail
from tui.app.widgets.message_list import Marks
from tui.labels import who


def viewer_of(row: Row, marks: Marks) -> Viewer:
    return Viewer(f"#{row.number} {who(row, marks.speaker)}", partial(detail, marks.worded(row)))
