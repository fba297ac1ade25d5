"""Passwords that their place gives away: in a URL or a connection string, after `curl -u`, in a Basic header."""

import binascii
import re
from collections.abc import Iterator
from urllib.parse import unquote_to_bytes

from stoplog.detectors.flat import Span
from stoplog.detectors.scanning import linear
from stoplog.detectors.secrets.randomness import is_placeholder_password, is_random

_NOT_TEXT = r"""\x00-\x20"'`\\\xfe\xff"""
IN_URL = rf"[A-Za-z0-9]:(?://|\\/\\/)[^/:?#\[{_NOT_TEXT}]*:([^/{_NOT_TEXT}]+)@[\w\[${{<%]"
AS_USER = r"://([\w-]{36,})@"
IN_QUERY = rf"[?&](?i:passw(?:or)?d|pwd)=([^&#;,(){_NOT_TEXT}]+)"
IN_CURL = rf""" (?:-u ?|--user[ =]|--proxy-user )["']?[\w.@-]+:([^{_NOT_TEXT}]+)"""
IN_CONNECTION = rf"(?i:password|pwd) ?= ?([^;{_NOT_TEXT}]+)"
IN_HEADER = r"(?i:authorization)[\\\"':=\xfe \]]+(?i:basic) ([A-Za-z0-9+/]{4,}=*)"

_IN_URL, _AS_USER, _IN_QUERY, _IN_CURL, _IN_HEADER = map(linear, (IN_URL, AS_USER, IN_QUERY, IN_CURL, IN_HEADER))
_IN_CONNECTION = linear(IN_CONNECTION)
_SETTING = rb"(?i:server|data source|host|database|initial catalog|user(?: ?id|name)?|uid|driver|dsn) ?="
_SETTING_BEFORE = re.compile(rb"%s[^\n\xfe\xff]*; ?\Z" % _SETTING)
_SETTING_AFTER = re.compile(rb"; ?%s" % _SETTING)
_PORT_AND_MORE = re.compile(rb"\d{1,5}[?#,;]")
_CURL = re.compile(rb"\bcurl (?:[^\n|;&]|\\\n)*\Z")
_CURL_REACH = 400
_USER_AND_PASSWORD = re.compile(rb"[ -9;-~]*:([ -~]+)")


def find_in_urls(text: bytes) -> Iterator[Span]:
    for match in _IN_URL.finditer(text):
        password = match[1]
        if not _PORT_AND_MORE.match(password) and not is_placeholder_password(unquote_to_bytes(password)):
            yield Span(*match.span(1), "url_password")


def find_as_users(text: bytes) -> Iterator[Span]:
    """Git hosts take a token in place of the user's name."""
    return (Span(*match.span(1), "url_password") for match in _AS_USER.finditer(text) if is_random(match[1]))


def find_in_queries(text: bytes) -> Iterator[Span]:
    for match in _IN_QUERY.finditer(text):
        if not is_placeholder_password(unquote_to_bytes(match[1])):
            yield Span(*match.span(1), "url_password")


def find_in_connections(text: bytes) -> Iterator[Span]:
    """Of SQL Server, ODBC and their kind. Another of their settings must stand beside it."""
    for match in _IN_CONNECTION.finditer(text):
        start, end = match.span()
        is_setting = _SETTING_BEFORE.search(text, max(0, start - 200), start) or _SETTING_AFTER.match(text, end)
        if is_setting and not match[1].startswith((b"$", b"@", b"?")) and not is_placeholder_password(match[1]):
            yield Span(*match.span(1), "connection_password")


def find_in_curl(text: bytes) -> Iterator[Span]:
    """Other programs take `-u user:group`."""
    for match in _IN_CURL.finditer(text):
        in_curl = _CURL.search(text, max(0, match.start() - _CURL_REACH), match.start() + 1)
        if in_curl and not match[1].startswith(b"$(") and not is_placeholder_password(match[1]):
            yield Span(*match.span(1), "basic_auth")


def find_in_headers(text: bytes) -> Iterator[Span]:
    for match in _IN_HEADER.finditer(text):
        try:
            pair = _USER_AND_PASSWORD.fullmatch(binascii.a2b_base64(match[1] + b"==").rstrip())
        except binascii.Error:
            continue
        if pair and not is_placeholder_password(pair[1]):
            yield Span(*match.span(1), "basic_auth")
