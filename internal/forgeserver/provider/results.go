package provider

// Written says where a write is, and what the forge made of it.
type Written struct {
	Host          string   `json:"host"`
	Repo          string   `json:"repo"`
	Number        int      `json:"number" jsonschema:"That of the issue or pull request"`
	ID            string   `json:"id,omitempty" jsonschema:"That of a comment or review"`
	URL           string   `json:"url"`
	State         string   `json:"state,omitempty"`
	WorkflowState string   `json:"workflow_state,omitempty"`
	Labels        []string `json:"labels,omitempty"`
	Replayed      bool     `json:"replayed,omitempty" jsonschema:"An earlier call with this request_id made the write"`
}

// Summary is an issue without its body.
type Summary struct {
	Number        int      `json:"number"`
	Title         string   `json:"title"`
	State         State    `json:"state"`
	WorkflowState string   `json:"workflow_state,omitempty"`
	Labels        []string `json:"labels,omitempty"`
	Author        string   `json:"author,omitempty"`
	URL           string   `json:"url"`
}

// Issue is an issue.
type Issue struct {
	Summary
	Body string `json:"body"`
}

// IssueList holds issues, the newest first.
type IssueList struct {
	Issues []Summary `json:"issues"`
	More   bool      `json:"more" jsonschema:"The limit left some out"`
}

// Add appends an issue. It returns false once the list is full, and so is known to leave one out.
func (l *IssueList) Add(issue Summary, limit Number) bool {
	if l.More = len(l.Issues) == int(limit); !l.More {
		l.Issues = append(l.Issues, issue)
	}
	return !l.More
}

// PullRequest is a pull request with its reviews and checks.
type PullRequest struct {
	Number       int      `json:"number"`
	Title        string   `json:"title"`
	State        State    `json:"state"`
	Draft        bool     `json:"draft"`
	Merged       bool     `json:"merged"`
	Labels       []string `json:"labels,omitempty"`
	Author       string   `json:"author,omitempty"`
	URL          string   `json:"url"`
	HeadRef      string   `json:"head_ref"`
	HeadSHA      string   `json:"head_sha"`
	BaseRef      string   `json:"base_ref"`
	Additions    int      `json:"additions"`
	Deletions    int      `json:"deletions"`
	ChangedFiles int      `json:"changed_files"`
	Checks       []Check  `json:"checks,omitempty"`
	Unreadable   []string `json:"unreadable,omitempty" jsonschema:"The kinds of check that the server has no permission to read"`
	Body         string   `json:"body"`
	Reviews      []Review `json:"reviews,omitempty"`
}

// Check is a check run or a commit status.
type Check struct {
	Name  string `json:"name"`
	State string `json:"state" jsonschema:"Its conclusion or, until it has one, its progress"`
	URL   string `json:"url,omitempty"`
}

// Review is a review that has been submitted.
type Review struct {
	Author string `json:"author,omitempty"`
	State  string `json:"state"`
	URL    string `json:"url"`
	Body   string `json:"body"`
}
