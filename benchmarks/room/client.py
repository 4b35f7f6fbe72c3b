"""A browser's side of the conversation with the server, without the browser.

It keeps what Streamlit's page keeps: the elements on show, each widget's value, the address and
the large messages that need not be sent twice. It paints nothing, so a roomful fit beside a server.
"""

import gzip
import hashlib
import json
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from http.client import HTTPConnection
from typing import Any

from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.Common_pb2 import DoubleArray, StringArray
from streamlit.proto.Delta_pb2 import Delta
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import ClientConnection

PATIENCE_SECONDS = 60
CACHED_RUNS = 2  # how long Streamlit's page keeps a large message
OWN = re.compile(r'"(session|visitor)": "[\w-]+"')  # what must differ between two viewers


class Failure(Exception):
    """The server did not answer, or showed a problem."""


@dataclass(frozen=True)
class Answer:
    seconds: float
    digest: str  # of all that the answer shows


class Client:
    def __init__(self, socket: ClientConnection, port: int) -> None:
        self.socket, self.port = socket, port
        self.answers: list[Answer] = []
        self.page, self.pages, self.query = "", dict[str, str](), ""
        self.shown: dict[tuple[int, ...], Delta] = {}
        self.values: dict[str, WidgetState] = {}
        self.cached: dict[str, tuple[int, Delta]] = {}  # by hash, with the run that last used it
        self.runs = 0

    def open(self, title: str) -> None:
        """Go to a page by its title. A visit begins on the first page, whatever is asked."""
        if self.pages and self.pages[title] != self.page:
            self.page, self.query, self.values = self.pages[title], "", {}
        self._run()

    def widget(self, label: str) -> Any:
        """The widget's protocol buffer, or None if it is not on show."""
        elements = (_element(delta) for delta in self.shown.values())
        return next((each for each in elements if getattr(each, "label", None) == label), None)

    def choices(self, label: str) -> tuple[list[str], list[str]]:
        """The options of a list or a group of buttons, and those that are chosen."""
        widget = self.widget(label)
        state = self.values[widget.id]
        return _options(widget), list(state.string_array_value.data) or [state.string_value]

    def set(self, label: str, value: float | list[str]) -> None:
        widget = self.widget(label)
        self.values[widget.id] = _state(widget, value)
        self._run()

    def press(self, label: str) -> None:
        self._run(WidgetState(id=self.widget(label).id, trigger_value=True))

    def data(self, module: str) -> dict[str, Any]:
        """What the component `module` was given."""
        return json.loads(self._component(module).new_element.bidi_component.json)["data"]

    def send(self, module: str, message: dict[str, Any]) -> None:
        """As web/outbox.js does."""
        carrier = self._component("session").new_element.bidi_component
        envelopes = [{"id": self.runs, "to": module, "message": message}]
        outbox = {"session": json.loads(carrier.json)["session"], "envelopes": envelopes}
        value = json.dumps({"outbox": outbox})
        self.values[carrier.id] = WidgetState(id=carrier.id, json_value=value)
        self._run()

    def _component(self, module: str) -> Delta:
        for delta in self.shown.values():
            if delta.new_element.bidi_component.json.startswith(f'{{"module": "{module}"'):
                return delta
        raise Failure(f"No {module} component is on show.")

    def fetch(self, route: str, module: str, changes: Mapping[str, Any]) -> None:
        """As web/preview.js does."""
        start = time.perf_counter()
        connection = HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)
        question = json.dumps({"scene": self.data(module)["scene"], "changes": changes})
        connection.request("POST", f"/{route}/{module}", question, {"Accept-Encoding": "gzip"})
        response = connection.getresponse()
        body = response.read()
        connection.close()
        if response.status != 200:
            raise Failure(f"/{route} had status {response.status}: {body[:200]!r}")
        body = gzip.decompress(body) if response.getheader("Content-Encoding") else body
        self.answers.append(Answer(time.perf_counter() - start, hashlib.sha256(body).hexdigest()))

    def _run(self, *triggers: WidgetState) -> None:
        request = BackMsg()
        state = request.rerun_script
        state.query_string, state.page_script_hash = self.query, self.page
        state.context_info.url = f"http://127.0.0.1:{self.port}/"
        state.widget_states.widgets.extend([*self.values.values(), *triggers])
        state.cached_message_hashes.extend(self.cached)
        self.runs += 1
        start = time.perf_counter()
        self.socket.send(request.SerializeToString())
        fresh = self._read()
        seconds = time.perf_counter() - start
        self.shown = dict(sorted(fresh.items()))
        self.cached = {h: c for h, c in self.cached.items() if c[0] > self.runs - CACHED_RUNS}
        self._adopt_values()
        self.answers.append(Answer(seconds, self._inspect()))

    def _read(self) -> dict[tuple[int, ...], Delta]:
        """The elements of one run."""
        fresh = {}
        while True:
            message = ForwardMsg.FromString(self.socket.recv(PATIENCE_SECONDS))
            match message.WhichOneof("type"):
                case "delta" | "ref_hash":
                    delta = self.cached[message.ref_hash][1] if message.ref_hash else message.delta
                    if message.ref_hash or message.metadata.cacheable:
                        self.cached[message.ref_hash or message.hash] = self.runs, delta
                    if delta.HasField("new_element"):
                        fresh[tuple(message.metadata.delta_path)] = delta
                case "navigation":
                    found = message.navigation
                    self.pages = {page.page_name: page.page_script_hash for page in found.app_pages}
                    self.page = found.page_script_hash
                case "page_info_changed":
                    self.query = message.page_info_changed.query_string
                case "script_finished":
                    if message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                        return fresh

    def _adopt_values(self) -> None:
        """The page sends every widget's value with each request, touched or not."""
        before, self.values = self.values, {}
        for widget in map(_element, self.shown.values()):
            id = getattr(widget, "id", "")
            if id in before and not getattr(widget, "set_value", False):
                self.values[id] = before[id]
            elif (value := _given(widget)) is not None:
                self.values[id] = _state(widget, value)

    def _inspect(self) -> str:
        """A digest of the address and of the charts, tables and words on show."""
        digest = hashlib.sha256(self.query.encode())
        for element in (delta.new_element for delta in self.shown.values()):
            if element.HasField("exception") or element.alert.format in (
                Alert.ERROR,
                Alert.WARNING,
            ):
                raise Failure(element.exception.message or element.alert.body)
            chart = OWN.sub("", element.bidi_component.json)
            digest.update(f"{chart}{element.markdown.body}{element.html.body}".encode())
            digest.update(element.dataframe.arrow_data.data)
        return digest.hexdigest()


def _element(delta: Delta) -> Any:
    return getattr(delta.new_element, delta.new_element.WhichOneof("type") or "empty")


def _options(widget: Any) -> list[str]:
    return [getattr(option, "content", option) for option in widget.options]


def _given(widget: Any) -> Any:
    """The value that the server gives a widget; None for an element that holds none."""
    match widget.DESCRIPTOR.name:
        case "Slider":
            return (widget.value if widget.set_value else widget.default)[0]
        case "NumberInput" | "Checkbox":
            return widget.value if widget.set_value else widget.default
        case "Selectbox":
            return [widget.raw_value if widget.set_value else widget.options[widget.default]]
        case "MultiSelect" | "ButtonGroup" if widget.set_value:
            return list(widget.raw_values)
        case "MultiSelect" | "ButtonGroup":
            return [_options(widget)[index] for index in widget.default]
    return None


def _state(widget: Any, value: Any) -> WidgetState:
    match widget.DESCRIPTOR.name:
        case "Slider":
            return WidgetState(id=widget.id, double_array_value=DoubleArray(data=[value]))
        case "NumberInput":
            return WidgetState(id=widget.id, double_value=value)
        case "Checkbox":
            return WidgetState(id=widget.id, bool_value=value)
        case "Selectbox":
            return WidgetState(id=widget.id, string_value=value[0])
    return WidgetState(id=widget.id, string_array_value=StringArray(data=value))
