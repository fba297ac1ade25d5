"""What people are told, in the form that each service takes."""

import html
import re
from email.message import EmailMessage
from email.utils import formatdate
from typing import Any, Literal, NamedTuple

MessageType = Literal["held", "answered", "halt", "budget"]

_LINKABLE = re.compile(r":(?=//)|(?<=\w)[.。．｡](?=[^\W\d_]{2}|\d+\.\d)")
_NO_FETCHING = {"unfurl_links": False, "unfurl_media": False}
_SECTION_CHARACTERS = 2_900  # Slack takes 3,000


class Notification(NamedTuple):
    """Only `lines` hold text of an event. `thread` is the same for a held call and its answer."""

    type: MessageType
    title: str
    lines: list[str]
    link: str
    fields: dict[str, Any]
    thread: str = ""

    @property
    def body(self) -> str:
        """With each address broken. Chat services and mail filters fetch links, and a held `curl` must not run."""
        return _LINKABLE.sub(r"[\g<0>]", "\n".join(self.lines))[:_SECTION_CHARACTERS]


def for_webhook(message: Notification) -> dict[str, Any]:
    """A chat service's webhook shows `text`, and would take <…> in it for a mention or a link."""
    text = html.escape(f"{message.body} {message.link}".replace("\n", " "), quote=False)
    return message.fields | {"v": 1, "type": message.type, "text": text, "link": message.link} | _NO_FETCHING


def for_slack(message: Notification) -> dict[str, Any]:
    link = f"<{html.escape(message.link, quote=False)}|Open it in stoplog>"
    blocks = [
        {"type": "header", "text": {"type": "plain_text", "text": message.title}},
        {"type": "section", "text": {"type": "plain_text", "text": message.body, "emoji": False}},
        {"type": "section", "text": {"type": "mrkdwn", "text": link, "verbatim": True}},
    ]
    return {"text": message.title, "blocks": blocks} | _NO_FETCHING


def for_teams(message: Notification) -> dict[str, Any]:
    """A workflow takes only an Adaptive Card. Unlike a TextBlock, a TextRun is not read as Markdown."""
    lines = [
        {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": line}]} for line in message.body.splitlines()
    ]
    card = {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": [{"type": "TextBlock", "text": message.title, "weight": "Bolder", "wrap": True}, *lines],
        "actions": [{"type": "Action.OpenUrl", "title": "Open it in stoplog", "url": message.link}],
    }
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": None, "content": card}
    return {"type": "message", "attachments": [attachment]}


def as_mail(
    message: Notification, sender: str, recipients: list[str], id: str, in_reply_to: str | None
) -> EmailMessage:
    mail = EmailMessage()
    headers = {"From": sender, "To": ", ".join(recipients), "Subject": f"stoplog: {message.title}", "Message-ID": id}
    headers |= {"Date": formatdate(usegmt=True), "Auto-Submitted": "auto-generated"}
    headers |= {"In-Reply-To": in_reply_to, "References": in_reply_to} if in_reply_to else {}
    for name, value in headers.items():
        mail[name] = value
    mail.set_content(f"{message.body}\n\n{message.link}\n", cte="quoted-printable")
    return mail
