"""One file of a bag. Damage is reported, and what can be read is read."""

import sqlite3
from array import array
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from tpdnet_core.errors import TpdnetError
from tpdnet_core.media.bag.indexed import IndexedMcap, IndexedRos1
from tpdnet_core.media.bag.record import Record, Topic
from tpdnet_core.media.bag.salvage import Report, WrittenPart, scan_mcap, scan_ros1


class ChunkedFile:
    """An MCAP file or a ROS 1 bag: read through its index, and scanned for whatever that fails to give."""

    def __init__(self, path: Path, report: Report) -> None:
        self.path, self._report = path, report
        self._is_mcap = path.suffix.lower() == ".mcap"
        try:
            with self._indexed() as reader:
                listed = [(each.topic, each.msgtype, each.msgcount) for each in reader.connections]
            self._has_index = True
        except (PermissionError, TpdnetError):
            raise
        except Exception:  # Damage surfaces in rosbags as almost any exception. The scan names it.
            counted = Counter((record.topic, record.type) for record in self._scan())
            listed = [(topic, kind, count) for (topic, kind), count in counted.items()]
            self._has_index = False
        self.topics: dict[str, Topic] = {}
        for topic, kind, count in listed:
            self.topics[topic] = Topic(kind, count + self.topics.get(topic, Topic(kind, 0)).count)

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """The messages of these topics."""
        expected = sum(self.topics[topic].count for topic in topics if topic in self.topics)
        given = array("q")
        if self._has_index and expected:
            try:
                with self._indexed() as reader:
                    wanted = [each for each in reader.connections if each.topic in topics]
                    for connection, recorded_ns, data in reader.messages(wanted):
                        record = Record(connection.topic, connection.msgtype, recorded_ns, data)
                        given.append(_fingerprint(record))
                        yield record
            except TpdnetError:
                raise
            except Exception:
                pass  # As above.
        if len(given) < expected:
            # The index runs by time and the scan by place in the file, so counting would not match them up.
            to_skip = Counter(given)
            for record in (record for record in self._scan() if record.topic in topics):
                if to_skip[key := _fingerprint(record)]:
                    to_skip[key] -= 1
                else:
                    yield record

    @contextmanager
    def _indexed(self) -> Iterator[Any]:
        reader = (IndexedMcap if self._is_mcap else IndexedRos1)(self.path)
        reader.open()
        with closing(reader):
            yield reader

    def _scan(self) -> Iterator[Record]:
        with WrittenPart(self.path) as file:
            yield from (scan_mcap if self._is_mcap else scan_ros1)(file, self._report)


def _fingerprint(record: Record) -> int:
    """Quick also for a large message, whose header lies at its start."""
    data = record.data
    return hash((record.topic, record.recorded_ns, len(data), bytes(data[:256]), bytes(data[-256:])))


class SqliteFile:
    """A .db3 file of any rosbag2 version, read row by row so that a bad row costs only itself."""

    def __init__(self, path: Path, report: Report) -> None:
        self.path, self._report = path, report
        self._topic_by_id: dict[int, tuple[str, str]] = {}
        counts: Counter[int] = Counter()
        try:
            with closing(self._connect()) as database:
                listed = database.execute("SELECT id, name, type FROM topics")
                self._topic_by_id = {key: (str(name), str(kind)) for key, name, kind in listed}
                counts.update(topic_id for _, _, topic_id in self._rows(database))
        except sqlite3.Error as error:
            report(f"truncated, damaged or not a rosbag2 database ({error})")
        self.topics = {name: Topic(kind, counts[key]) for key, (name, kind) in self._topic_by_id.items()}

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """The messages of these topics, in the order of their recording times."""
        wanted = {key for key, (name, _) in self._topic_by_id.items() if name in topics}
        if not wanted:
            return
        with closing(self._connect()) as database:
            for recorded_ns, key, topic_id in sorted(row for row in self._rows(database) if row[2] in wanted):
                try:
                    (data,) = database.execute("SELECT data FROM messages WHERE id = ?", (key,)).fetchone()
                except (sqlite3.Error, TypeError) as error:
                    self._report(f"truncated or damaged ({error})")
                else:
                    yield Record(*self._topic_by_id[topic_id], recorded_ns, data)

    def _connect(self) -> sqlite3.Connection:
        # "immutable" creates no file beside the bag, but would ignore the log that a killed recorder leaves.
        mode = "mode=ro" if Path(f"{self.path}-wal").exists() else "immutable=1"
        database = sqlite3.connect(
            f"{self.path.absolute().as_uri()}?{mode}", uri=True, check_same_thread=False
        )
        database.execute("PRAGMA writable_schema = ON")  # Accepts a file shorter than its header says.
        return database

    def _rows(self, database: sqlite3.Connection) -> Iterator[tuple[int, int, int]]:
        try:
            yield from database.execute(
                "SELECT timestamp, id, topic_id FROM messages WHERE typeof(timestamp) = 'integer' ORDER BY id"
            )
        except sqlite3.Error as error:
            self._report(f"truncated or damaged ({error})")
