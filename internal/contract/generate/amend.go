package main

import (
	"strings"

	"github.com/forgerig/forgerig/internal/contract"
)

// amend corrects the description where the service is known to differ from it.
func amend(id string, details contract.Details) contract.Details {
	switch id {
	case "issues/add-labels", "issues/set-labels":
		// The description's own prose allows a bare list, and an empty one to remove all labels.
		details.BareList = "labels"
		for _, form := range details.Body.OneOf {
			if id == "issues/set-labels" {
				form.Properties["labels"].MinItems = 0
			}
		}
	case "repos/update-branch-protection":
		// The newer key checks takes the place of contexts, and go-github sends only one of them.
		details.Body.Properties["required_status_checks"].Required = []string{"strict"}
	case "issues/add-assignees":
		details.BareList = "assignees"
	// GitHub checks these three values later, and in other words.
	case "pulls/create-review":
		details.Body.Properties["event"].CheckedLater = true
	case "repos/create-commit-status":
		details.Body.Properties["state"].CheckedLater = true
	case "git/create-tree":
		details.Body.Properties["tree"].Items.Properties["mode"].CheckedLater = true
	case "git/create-ref", "git/update-ref":
		details.Body.Properties["sha"].MinLength = 40
	case "checks/create":
		details.Docs = "rest/checks/runs#create-a-check-run"
	}
	return details
}

// takesSlashes reports whether a parameter takes an unescaped slash, although the description does
// not say so. go-github sends a label such as kind/bug that way.
func takesSlashes(template, name string) bool {
	return name == "name" && strings.HasPrefix(template, "/repos/") && strings.HasSuffix(template, "/labels/{name}") && !strings.Contains(template, "/actions/")
}
