"""RocksDB for state that belongs to one process alone."""

from pathlib import Path

from rocksdict import BlockBasedOptions, Cache, DBCompressionType, Options, Rdict, WriteOptions

from stoplog.host.files import InputError


def open_local(path: Path, *, durable: bool = False) -> Rdict:
    options = Options(raw_mode=True)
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
        raise InputError(
            f"{path}: {'another process is using it' if 'lock' in str(error).lower() else error}"
        ) from None
    writes = WriteOptions()
    writes.disable_wal = not durable  # type: ignore[method-assign, assignment]  # its stub is wrong
    db.set_write_options(writes)
    return db
