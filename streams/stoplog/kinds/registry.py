"""Every kind, by name. A new one is added to the list."""

from stoplog.kinds.access import arguments, capabilities, flow, integrity, models, outliers, sequence, tools
from stoplog.kinds.content import domains, injection, judge, leaks, unicode
from stoplog.kinds.custom import conditional, expression
from stoplog.kinds.services import drive, github, mail_calendar
from stoplog.kinds.spend import budgets, counters, limits, loops
from stoplog.kinds.system import forbidden_paths, shell
from stoplog.rules.kind import Kind

_LISTED: list[type[Kind]] = [
    arguments.ConstrainToolArgs,
    arguments.BlockToolArgMatch,
    arguments.RedactToolArg,
    capabilities.DenyCapability,
    capabilities.AllowCapabilities,
    capabilities.ConstrainCapabilityArgs,
    flow.AllowRequest,
    flow.AllowTool,
    flow.RequireApprovalForTools,
    flow.RequireApproval,
    integrity.BlockToolIntegrityDrift,
    models.AllowedModels,
    models.BlockModel,
    models.AllowedProviders,
    models.AllowedRegions,
    models.AllowedModelTier,
    models.RequireLocalModel,
    models.RouteToModel,
    models.CapReasoning,
    outliers.ToolArgOutlier,
    sequence.BlockToolSequence,
    tools.BlockTool,
    tools.AskOnOsTools,
    tools.ReadOnlyOs,
    tools.BlockSkills,
    tools.SubagentPurposeGuard,
    tools.RestrictToolToSubject,
    domains.BlockExfilDomains,
    injection.BlockPromptInjection,
    injection.BlockResponseInjection,
    judge.RequireGrounded,
    judge.RequireConformance,
    leaks.BlockPII,
    leaks.BlockResponsePII,
    leaks.BlockSecrets,
    leaks.BlockResponseSecrets,
    leaks.DenyPiiInLlmRequest,
    unicode.BlockUnicodeTricks,
    conditional.Conditional,
    expression.Expression,
    drive.GdrivePolicy,
    github.GithubPolicy,
    mail_calendar.GmailPolicy,
    mail_calendar.GcalendarPolicy,
    budgets.TokenBudget,
    budgets.CostBudget,
    budgets.SubagentCostBudget,
    budgets.UserDailyCostBudget,
    counters.MaxToolCallsPerSession,
    counters.SpawnBounds,
    counters.SessionRateLimit,
    limits.MaxTokensPerRequest,
    limits.MaxTokensPerDay,
    limits.MaxSpend,
    loops.DetectLoop,
    loops.DetectThrashing,
    forbidden_paths.BlockForbiddenPaths,
    shell.BlastRadius,
    shell.BlockWorkingDirChanges,
    shell.WorktreeGuard,
]

KINDS = {name: kind for kind in _LISTED for name in kind.names}
