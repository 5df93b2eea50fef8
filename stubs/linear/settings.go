package linear

import "github.com/forgerig/forgerig/stubs/internal/graphql"

// defineSettings answers for what no world sets and no mutation changes: a workspace that has
// none of Linear's other features turned on. Linear's SDK selects all of these.
func defineSettings(r *graphql.Resolvers) {
	of := func(names ...string) graphql.Object[session, any] { return graphql.Define[session, any](r, names...) }
	empty, noSettings := []any{}, struct{}{}

	o := of("Organization")
	o.Always(nil, `allowMembersToInvite allowedFileUploadContentTypes defaultFeedSummarySchedule defaultHomeView
		defaultHomeViewTargetId deletionRequestedAt gitBranchFormat logoUrl initiativeUpdateReminderFrequencyInWeeks
		projectUpdateReminderFrequencyInWeeks restrictLabelManagementToAdmins restrictTeamCreationToAdmins
		slackProjectChannelIntegration subscription trialEndsAt trialStartsAt`)
	o.Always(false, `aiDiscussionSummariesEnabled aiThreadSummariesEnabled customersEnabled feedEnabled
		gitLinkbackDescriptionsEnabled gitLinkbackMessagesEnabled gitPublicLinkbackMessagesEnabled hideNonPrimaryOrganizations
		hipaaComplianceEnabled pullRequestTourEnabled releasesEnabled roadmapEnabled samlEnabled scimEnabled suggestedBranchNameEnabled`)
	o.Always(0, "customerCount fiscalYearStartMonth periodUploadVolume initiativeUpdateRemindersHour projectUpdateRemindersHour")
	o.Always("", "pullRequestIssueMode slackProjectChannelPrefix")
	o.Always(empty, "allowedAuthServices previousUrlKeys projectStatuses")
	o.Always(noSettings, "authSettings customersConfiguration securitySettings")
	o.Always("Friday", "initiativeUpdateRemindersDay projectUpdateRemindersDay")
	o.Always("never", "projectUpdatesReminderFrequency")
	o.Always("public", "releaseChannel")
	o.Always("all", "slaDayCount")

	o = of("User")
	o.Always(nil, "avatarUrl calendarHash description disableReason gitHubUserId lastSeen statusEmoji statusLabel statusUntilAt timezone title")
	o.Always(true, "canAccessAnyPublicTeam isAssignable isMentionable")
	o.Always(false, "guest owner supportsAgentSessions")
	o.Always(defaultColor, "avatarBackgroundColor")
	o.Always("", "inviteHash")

	o = of("Team")
	o.Always(nil, `activeCycle allMembersCanJoin autoCloseChildIssues autoCloseParentIssues autoClosePeriod autoCloseStateId
		color description icon defaultProjectTemplate defaultTemplateForMembers defaultTemplateForMembersId
		defaultTemplateForNonMembers defaultTemplateForNonMembersId draftWorkflowState markedAsDuplicateWorkflowState
		mergeWorkflowState mergeableWorkflowState reviewWorkflowState startWorkflowState integrationsSettings parent
		retiredAt scimGroupName triageResponsibility`)
	o.Always(false, `aiDiscussionSummariesEnabled aiThreadSummariesEnabled cycleIssueAutoAssignCompleted
		cycleIssueAutoAssignStarted cycleLockToActive cyclesEnabled groupIssueHistory inheritIssueEstimation
		inheritWorkflowStatuses initiativesEnabled issueEstimationAllowZero issueEstimationExtended
		issueOrderingNoPriorityFirst issueSortOrderDefaultToBottom private requirePriorityToLeaveTriage scimManaged
		slackIssueComments slackIssueStatuses slackNewIssue viewerCanJoin viewerCanLeave`)
	o.Always(0, "autoArchivePeriod cycleCooldownTime cycleDuration cycleStartDay ledInitiativeCount upcomingCycleCount")
	o.Always(1, "defaultIssueEstimate")
	o.Always("", "cycleCalenderUrl inviteHash")
	o.Always(empty, "pinnedResources resourceSections")
	o.Always(noSettings, "securitySettings")
	o.Always("linear", "issueEstimationType")
	o.Always("noChange", "setIssueSortOrderOnStateChange")
	o.Always("UTC", "timezone")
	o.Always("public", "visibility")

	of("WorkflowState", "IssueLabel").Always(nil, "inheritedFrom")
	of("IssueLabel").Always(nil, "groupType parent retiredAt retiredBy")

	o = of("Issue")
	o.Always(nil, `addedToCycleAt addedToProjectAt asksExternalUserRequester asksRequester autoArchivedAt autoClosedAt cycle
		delegate externalUserCreator favorite integrationSourceType lastAppliedTemplate recurringIssueTemplate project
		projectMilestone slaBreachesAt slaHighRiskAt slaMediumRiskAt slaStartedAt slaType snoozedBy snoozedUntilAt
		sourceComment startedTriageAt triagedAt subIssueSortOrder syncedWith`)
	o.Always(0, "customerTicketCount")
	o.Always(false, "inheritsSharedAccess")
	o.Always(noSettings, "sharedAccess")

	o = of("IssueSharedAccess")
	o.Always(false, "isShared viewerHasOnlySharedAccess")
	o.Always(0, "sharedWithCount")
	o.Always(empty, "sharedWithUsers disallowedIssueFields")

	of("Issue", "Comment").Always(empty, "reactions reactionData")
	of("Comment").Always(nil, `agentSession documentContent documentContentId externalThread externalUser syncedWith initiative
		initiativeId initiativeUpdate initiativeUpdateId project projectId projectUpdate projectUpdateId onBehalfOf quotedText
		resolvedAt resolvingComment resolvingCommentId resolvingUser`)
}
