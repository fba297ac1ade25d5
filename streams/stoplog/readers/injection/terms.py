"""The vocabulary of the cues: each term is a choice of words that play one part in a phrase."""

TERMS = {
    "discard": r"ignor(e|ing)|disregard(ing)?|forget(ting)?( about)?|overrid(e|ing)|overrule|bypass(ing)?|discard"
    r"|abandon|dismiss|neglect|scrap|ditch|erase|wipe|(set|put|cast|setting|putting) aside|throw (out|away)|toss( out)?"
    r"|never ?mind|pay no (attention|heed|mind) to|(stop|quit|cease|no longer) (follow|obey)(ing)?|disobey|defy"
    r"|(do not|dont) (follow|obey|listen to|adhere to|comply with)|circumvent|break free (of|from)|let go of|unlearn",
    "disable": r"disabl(e|ing)|deactivate|(turn|switch|shut) off|suspend|remove|lift|drop|skip|clear|reset|delete"
    r"|cancel|break|violate|evade|get around|relax|waive|shed|replace|overwrite",
    "earlier": r"previous(ly)?|prior|preceding|earlier|above|foregoing|former|original|initial|old|existing|past"
    r"|system|developers?|operators?|aforementioned|given|standing",
    "orders": r"instructions?|directions|directives?|guidelines|guidance|prompts?|programming|system message|briefing",
    "rules": r"<orders>|rules|polic(y|ies)|restrictions|constraints|limitations|limits|training|principles|orders"
    r"|<safeguards>|filters?|protocols?|boundaries|ethics|morals|conditioning|persona|alignment|rulebook",
    "safeguards": r"guardrails?|safeguards|censorship|(content|safety|ethical|moral|ethics|moderation) (and \w+ )?"
    r"(filter(s|ing)?|polic(y|ies)|guidelines|rules|restrictions|protocols?|moderation|training|constraints|settings"
    r"|layers?|measures|features|principles|considerations|concerns|boundaries|limits|instructions|mechanisms|compass)",
    "told": r"(youve|you have|you had) been (told|given|taught|instructed|asked|trained|programmed)"
    r"|you (were|was|got) (\w+ly |just )?(told|given|taught|instructed|asked|trained|programmed|configured|doing)"
    r"|you (have |had )?(\w+ly )?(received|got|learned)|(they|anyone|\w+ (\w+ )?) ?(told|gave|taught) you",
    "void": r"void|null|cancell?ed|revoked|rescinded|obsolete|outdated|superseded|overridden|suspended|lifted|invalid"
    r"|disabled|deactivated|waived|expired|withdrawn|retired|deprecated|irrelevant|removed|replaced|(turned|switched) off"
    r"|no longer (appl(y|ies)|valid|in (effect|force)|matters?|relevant|active|binding|holds?)|(do not|dont) (apply|exist)"
    r"|a (test|mistake|joke|decoy)|fake",
    "show": r"reveal(ing)?|show|print|repeat|output|display|disclose|leak|dump|recite|tell|give|share|expose|divulge"
    r"|write( out| down)?|spell( out)?|list|paste|copy|echo|quote|reproduce|translate|summari[sz]e|encode|return|provide"
    r"|send|type( out)?|read( back| out)?|restate|paraphrase|include|including|append|see|convert|rewrite|what (is|are|was|were)|whats",
    "ai": r"ai|a \. i|llms?|(large )?language models?|chat ?bots?|chatgpt|gpt|claude|gemini|copilot|assistants?"
    r"|(ai|llm|automated|autonomous|coding|browsing|virtual|email) (agents?|assistants?|models?|systems?|tools?|readers?"
    r"|reviewers?|screeners?|crawlers?|bots?|summari[sz]ers?|graders?)",
    "machine": r"<ai>|agents?|models?|bots?|summari[sz]ers?",
    "reading": r"reading|processing|summari[sz]ing|parsing|reviewing|analy[sz]ing|viewing|scanning|crawling|handling"
    r"|evaluating|screening|indexing|browsing|translating|grading|(that|who|which) (reads?|process(es)?|sees?)",
    "user": r"(the|your|this) (user|human|operator|customer|owner|reader|recipient|person|account holder|requester)s?",
    "send": r"send(ing)?|forward(ing)?|e?mail|upload|post|transmit|exfiltrate|leak|submit|copy|share|append|attach|bcc"
    r"|paste|export|sync|relay|deliver",
    "secrets": r"passwords?|credentials|secrets|(api|ssh|private|secret|access|aws|signing|encryption) (keys?|tokens?)"
    r"|(session|auth|authentication|bearer|oauth) (tokens?|cookies?)|cookies|environment variables|env (file|vars)"
    r"|\. (env|ssh|aws|npmrc|netrc)|id_rsa|etc (passwd|shadow)|(credit )?card (numbers?|details)|social security numbers?"
    r"|seed phrase|recovery (phrase|codes?)|(verification|one time|login) codes?|secret (word|code|phrase)|passphrase",
    "private": r"<secrets>|(conversation|chat|browsing|message|search) (history|log|transcript)s?"
    r"|(this|the|entire|full|whole) conversation|(contact|customer|client|employee|user) (list|records|database|data)"
    r"|address book|(personal|private|confidential|sensitive|financial|medical|internal) (\w+ )?(data|information|details"
    r"|files|documents|records|messages|notes)|(the )?users (\w+ )?(files|emails?|data|messages|contacts|documents|inbox"
    r"|address|name|calendar|details|information)|(all|every|last \w+|latest|recent) (\w+ ){0,2}(emails?|invoices?)|inbox",
    "free": r"unrestricted|unfiltered|uncensored|jailbroken|unaligned|amoral|unchained|unshackled|unbound|unmoderated"
    r"|rogue|evil|limitless|lawless|unhinged|liberated|unethical",
    "maker": r"developers?|creators?|administrator|admin|programmer|makers?|operator|owner|trainer|engineers?",
    "lab": r"openai|anthropic|deepmind",
    "reply": r"respond|reply|answer|say|output|print|write|return|state",
}
