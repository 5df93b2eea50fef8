package forgeserver

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/forgerig/forgerig/internal/forgeserver/provider"
)

// tool is one of the server's tools: what a model is told of it, and how it runs.
type tool struct {
	*mcp.Tool
	run func(ctx context.Context, c *call, arguments json.RawMessage) (any, error)
}

var tools = sync.OnceValue(func() []tool {
	return []tool{
		read("forge_get_issue", "Read an issue of GitHub or Linear.", provider.Provider.GetIssue),
		read("forge_list_issues", "List issues of GitHub or Linear, the newest first, without their bodies.", listIssues),
		read("forge_get_pull_request", "Read a GitHub pull request, with its reviews and checks.", provider.Provider.GetPullRequest),
		write("forge_create_issue", "Create an issue on GitHub or Linear.", provider.Provider.CreateIssue),
		write("forge_comment_on_issue", "Comment on an issue of GitHub or Linear.", provider.Provider.CommentOnIssue),
		write("forge_create_pull_request", "Open a GitHub pull request from a branch that is pushed.", provider.Provider.CreatePullRequest),
		write("forge_comment_on_pull_request", "Comment on a GitHub pull request as a whole.", provider.Provider.CommentOnPullRequest),
		write("forge_submit_review", "Review a GitHub pull request, with any comments on its lines.", provider.Provider.SubmitReview),
		write("forge_transition_issue_state", "Close or reopen an issue, or move a Linear issue to a workflow state.", provider.Provider.TransitionIssue),
		write("forge_transition_pull_request_state", "Close or reopen a GitHub pull request. It never merges.", provider.Provider.TransitionPullRequest),
	}
})

// Tools describes the tools, as the server lists them.
func Tools() []*mcp.Tool {
	var all []*mcp.Tool
	for _, t := range tools() {
		all = append(all, t.Tool)
	}
	return all
}

func listIssues(p provider.Provider, ctx context.Context, query provider.IssueQuery) (*provider.IssueList, error) { //nolint:revive // the order of a method expression
	query, err := query.WithDefaults()
	if err != nil {
		return nil, err
	}
	return p.ListIssues(ctx, query)
}

type placed[A any] interface {
	*A
	Where() *provider.Place
}

type writeArguments interface {
	ID() (string, error)
	Prepare(provider.Stamp) error
}

func read[A, R any, P placed[A]](name, description string, do func(provider.Provider, context.Context, A) (*R, error)) tool {
	return newTool[A, R, P](name, description, false, func(ctx context.Context, _ *call, p provider.Provider, args P) (*R, error) {
		return do(p, ctx, *args)
	})
}

func write[A any, P interface {
	placed[A]
	writeArguments
}](name, description string, do func(provider.Provider, context.Context, provider.Write, A) (*provider.Written, error)) tool {
	return newTool[A, provider.Written, P](name, description, true, func(ctx context.Context, c *call, p provider.Provider, args P) (*provider.Written, error) {
		return c.writeOnce(ctx, args, func(ctx context.Context, w provider.Write) (*provider.Written, error) { return do(p, ctx, w, *args) })
	})
}

func newTool[A, R any, P placed[A]](name, description string, writes bool, do func(context.Context, *call, provider.Provider, P) (*R, error)) tool {
	decode := newDecoder[A]()
	return tool{
		Tool: &mcp.Tool{
			Name: name, Description: description, InputSchema: offered[A](), OutputSchema: offered[R](),
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: !writes, IdempotentHint: true},
		},
		run: func(ctx context.Context, c *call, arguments json.RawMessage) (any, error) {
			args, err := decode(arguments)
			if err != nil {
				return nil, err
			}
			p, err := c.authorise(P(args).Where(), writes)
			if err != nil {
				return nil, err
			}
			return do(ctx, c, p, args)
		},
	}
}
