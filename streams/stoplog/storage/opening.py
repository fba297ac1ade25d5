"""RocksDB for state that belongs to one process alone."""

from pathlib import Path

from rocksdict import BlockBasedOptions, Cache, DBCompressionType, Options, Rdict, WriteOptions

from stoplog.host.files import InputError
from stoplog.host.obstacles import obstacle_in


class UnopenedStore(InputError):
    """Its own files are at fault."""


def with_short_manifest(options: Options) -> Options:
    """A manifest names each file's first and last key. Written anew at each change, it forgets those of erased rows."""
    options.set_max_manifest_file_size(1)
    return options


def open_local(path: Path, *, durable: bool = False) -> Rdict:
    """A `durable` one has each write on the disk before that returns."""
    if any(path.glob("[0-9]*")) and not (path / "CURRENT").exists():
        raise UnopenedStore(f"{path}: its file CURRENT is missing")  # RocksDB would open the rest as if it were all
    options = with_short_manifest(Options(raw_mode=True))
    options.create_if_missing(True)
    options.set_write_buffer_size(8 << 20)
    options.set_compression_type(DBCompressionType.lz4())
    # Most reads ask whether an event's id was seen before, and find nothing.
    options.set_memtable_whole_key_filtering(True)
    options.set_memtable_prefix_bloom_ratio(0.05)
    table = BlockBasedOptions()
    table.set_block_cache(Cache(8 << 20))
    table.set_bloom_filter(10, False)
    options.set_block_based_table_factory(table)
    try:
        db = Rdict(str(path), options)
    except Exception as error:  # RocksDB raises nothing narrower
        if "lock file" in str(error) or "lock hold" in str(error):
            raise InputError(f"{path}: another process is using it") from None
        obstacle = obstacle_in(error, path)
        raise (InputError(obstacle) if obstacle else UnopenedStore(f"{path}: {error}")) from None
    writes = WriteOptions()
    writes.disable_wal = not durable  # type: ignore[method-assign, assignment]  # its stub is wrong
    writes.sync = durable
    db.set_write_options(writes)
    return db
