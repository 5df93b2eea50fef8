package linear

import (
	"time"

	"github.com/forgerig/forgerig/stubs/internal/graphql"
)

// payload is the result of every mutation. Each payload type has one of the names for the entity.
type payload struct {
	Success                                           bool
	LastSyncID                                        int64
	Entity, Issue, Comment, IssueLabel, WorkflowState entity
	EntityID                                          string
}

type (
	byID              struct{ ID string }
	withInput[I any]  struct{ Input I }
	idAndInput[I any] struct {
		ID    string
		Input I
	}
	labelArgs struct{ ID, LabelID string }
)

// mutate registers a mutation that needs the write scope, or else the narrow one if that is given.
func mutate[A any, E entity](r *graphql.Resolvers, name, narrowScope string, change func(session, A) (E, error)) {
	graphql.WithArgs(graphql.Define[session, graphql.Root](r, "Mutation"), name, func(s session, _ graphql.Root, args A) (any, error) {
		if err := s.mayWrite(narrowScope); err != nil {
			return nil, err
		}
		e, err := change(s, args)
		if err != nil {
			return nil, err
		}
		return payload{true, s.changes, e, e, e, e, e, e.base().id}, nil
	})
}

func defineMutations(r *graphql.Resolvers) {
	mutate(r, "issueCreate", "issues:create", func(s session, a withInput[issueCreateInput]) (*issue, error) { return s.createIssue(a.Input) })
	mutate(r, "issueUpdate", "", func(s session, a idAndInput[issueUpdateInput]) (*issue, error) { return s.updateIssue(a.ID, a.Input) })
	mutate(r, "issueAddLabel", "", func(s session, a labelArgs) (*issue, error) {
		return s.updateIssue(a.ID, issueUpdateInput{AddedLabelIDs: []string{a.LabelID}})
	})
	mutate(r, "issueRemoveLabel", "", func(s session, a labelArgs) (*issue, error) {
		return s.updateIssue(a.ID, issueUpdateInput{RemovedLabelIDs: []string{a.LabelID}})
	})
	mutate(r, "issueArchive", "", func(s session, a struct {
		ID    string
		Trash bool
	}) (*issue, error) {
		return s.archiveIssue(a.ID, s.now(), a.Trash)
	})
	mutate(r, "issueDelete", "", func(s session, a byID) (*issue, error) { return s.archiveIssue(a.ID, s.now(), true) })
	mutate(r, "issueUnarchive", "", func(s session, a byID) (*issue, error) { return s.archiveIssue(a.ID, time.Time{}, false) })

	mutate(r, "commentCreate", "comments:create", func(s session, a withInput[commentCreateInput]) (*comment, error) { return s.createComment(a.Input) })
	mutate(r, "commentUpdate", "", func(s session, a struct {
		ID           string
		Input        struct{ Body *string }
		SkipEditedAt bool
	}) (*comment, error) {
		return s.updateComment(a.ID, a.Input.Body, a.SkipEditedAt)
	})
	mutate(r, "commentDelete", "", func(s session, a byID) (*comment, error) { return s.deleteComment(a.ID) })

	mutate(r, "issueLabelCreate", "", func(s session, a withInput[labelCreateInput]) (*label, error) { return s.createLabel(a.Input) })
	mutate(r, "issueLabelUpdate", "", func(s session, a idAndInput[labelFields]) (*label, error) { return s.updateLabel(a.ID, a.Input) })
	mutate(r, "issueLabelDelete", "", func(s session, a byID) (*label, error) { return s.deleteLabel(a.ID) })

	mutate(r, "workflowStateCreate", "", func(s session, a withInput[stateInput]) (*state, error) { return s.createState(a.Input) })
	mutate(r, "workflowStateArchive", "", func(s session, a byID) (*state, error) { return s.archiveState(a.ID) })
}
