"""The one table of programs' options that take a value. Every reader of a command parses its words by this."""

from stoplog.calls.shell.options import FLAGS_ONLY, Syntax

_MOVE = "-t --target-directory -S --suffix"
_FETCH = (
    "-j -o --jobs --server-option --upload-pack --depth --deepen --shallow-since --shallow-exclude --refmap "
    "--negotiation-tip --filter"
)
_PATTERNS = "-e --regexp --expression -f --file -g --glob --iglob --include --from-file"
_SEARCH = f"{_PATTERNS} -A -B -C -m -t --exclude --exclude-dir --type"

_SYNTAXES = {
    "touch": Syntax("-d -r -t --date --reference --time"),
    "mkdir": Syntax("-m --mode"),
    "truncate": Syntax("-s -r --size --reference"),
    "shred srm": Syntax("-n -s --iterations --size --random-source"),
    "cp mv ln": Syntax(_MOVE),
    "install": Syntax(f"{_MOVE} -g -m -o --group --mode --owner --strip-program"),
    "rsync": Syntax(
        "-e -f -B -M -T -@ --rsh --rsync-path --remote-option --filter --exclude --include --exclude-from "
        "--include-from --files-from --chmod --chown --usermap --groupmap --copy-as --link-dest --compare-dest "
        "--copy-dest --backup-dir --suffix --temp-dir --partial-dir --log-file --log-file-format --log-format "
        "--out-format --info --debug --stderr --outbuf --password-file --early-input --bwlimit --timeout --contimeout "
        "--port --address --sockopts --protocol --max-size --min-size --max-alloc --max-delete --modify-window "
        "--block-size --checksum-choice --cc --checksum-seed --compress-choice --zc --compress-level --zl "
        "--compress-threads --zt --skip-compress --iconv --write-batch --only-write-batch --read-batch --stop-after "
        "--stop-at --time-limit"
    ),
    "chmod chown chgrp": Syntax("--reference"),
    "sed": Syntax("-e -f --expression --file", attached="-i"),
    "curl sort": Syntax("-o --output"),
    "wget": Syntax("-O -P --output-document --directory-prefix"),
    "unzip": Syntax("-d"),
    "tar gtar bsdtar": Syntax("-C -f -T -X --directory --file --files-from --exclude --exclude-from"),
    "7z 7za 7zz": Syntax(attached="-o -p -x -i -t"),
    "uv": Syntax("-p --python"),
    "grep egrep fgrep rg ag ack": Syntax(_SEARCH),
    "awk gawk mawk nawk": Syntax(f"{_SEARCH} -F -v"),
    "jq yq": Syntax("-f --from-file"),
    "python": Syntax("-W -X -m -c", final="-m -c", in_order=True),
    "node": Syntax("-r --require --import -e --eval -p --print", in_order=True),
    "sh": Syntax("-o -O +o +O --rcfile --init-file", signs="-+", skipped=r"-\Z", in_order=True),
}
_GIT_SYNTAXES = {
    "push": Syntax("-o --push-option --repo --receive-pack --exec"),
    "clone init": Syntax(
        "-b -c -j -o -u --branch --config --jobs --origin --upload-pack --template --reference --reference-if-able "
        "--depth --shallow-since --shallow-exclude --separate-git-dir --server-option --filter --bundle-uri "
        "--initial-branch --object-format"
    ),
    "fetch": Syntax(_FETCH),
    "pull": Syntax(f"{_FETCH} -s -X --strategy --strategy-option --cleanup"),
    "ls-remote": Syntax("-o --server-option --upload-pack --sort"),
    "checkout": Syntax("-b -B --orphan --conflict --pathspec-from-file"),
    "restore": Syntax("-s --source --conflict -U --unified --inter-hunk-context --pathspec-from-file"),
    "commit": Syntax("-m --message -F --file -C --reuse-message -c --reedit-message --author --date"),
    "clean": Syntax("-e --exclude"),
    "stash": Syntax("-m --message"),
    "worktree": Syntax("-b -B --reason"),
}
_BY_PROGRAM = {name: syntax for names, syntax in _SYNTAXES.items() for name in names.split()}
_BY_PROGRAM |= {f"git {name}": syntax for names, syntax in _GIT_SYNTAXES.items() for name in names.split()}


def syntax_of(program: str) -> Syntax:
    """A subcommand of git is a program of its own, such as `git push`."""
    return _BY_PROGRAM.get(program, FLAGS_ONLY)


def program_name(word: str) -> str:
    """Without its folder, its version, or an ending that says how it is run."""
    name = word.lower().replace("\\", "/").rpartition("/")[2]
    stem, dot, ending = name.rpartition(".")
    name = stem if dot and ending in ("exe", "cmd", "bat", "sh", "py", "js", "phar") else name
    return name.partition("@")[0] or name
