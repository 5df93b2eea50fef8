package rest

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/forgerig/forgerig/internal/contract"
	"github.com/forgerig/forgerig/internal/jsonsize"
	"github.com/forgerig/forgerig/internal/suggest"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
)

// accepts returns what the operation asks of a credential. One that is not modelled is judged by its path.
func (c *call) accepts() forge.Need {
	switch {
	case c.op != nil:
		return c.op.accepts
	case strings.HasPrefix(c.match.Path, "/app/"):
		return appJWT
	}
	return anyone
}

// describeAccess tells an App which permissions the operation accepts.
func (c *call) describeAccess(header http.Header) {
	if need := c.accepts(); c.Caller.Installation() != nil && c.op != nil && need != appJWT {
		if need == anyone || need == userOnly {
			need = "allows_permissionless_access=true"
		}
		header["X-Accepted-Github-Permissions"] = []string{string(need)}
	}
}

// checkCredential refuses the wrong kind of credential.
func (c *call) checkCredential() error {
	switch need := c.accepts(); {
	case need == appJWT && c.Caller.App == nil:
		return forge.ErrNoJWT("%s takes the App's JWT, as a Bearer credential, and no token", c.match.Op.ID)
	case need == appJWT:
		return nil
	case c.Caller.App != nil:
		return forge.ErrBadCredentials("jwt-for-token", "%s takes an installation token, and this is the App's JWT", c.match.Op.ID)
	case need == userOnly:
		return c.Caller.RequireUser()
	case c.op == nil && c.Caller.Account == nil && writes(c.request, c.match.Op.ID):
		return forge.ErrAnonymous()
	}
	return nil
}

// findRepo sets c.repo and checks the documented permission, or redirects from an earlier name.
func (c *call) findRepo() (err error) {
	owner, name := c.param("owner"), c.param("repo")
	if id := c.match.RepositoryID; id != 0 {
		repo := c.Forge.RepoByID(id)
		if repo == nil {
			return forge.NotFound("no repository has the id %d", id)
		}
		owner, name = repo.Owner.Login, repo.Name
	}
	if c.repo, err = c.Forge.Repo(c.Caller, owner, name); err != nil {
		return err
	}
	if !strings.EqualFold(c.repo.Name, name) {
		return c.moved()
	}
	if need := c.accepts(); need != anyone && need != appJWT && need != userOnly && !c.op.checksAccess {
		return c.Caller.Require(c.repo, need, forge.RoleRead)
	}
	return nil
}

func (c *call) moved() error {
	location := c.Site.API + "/repositories/" + itoa(c.repo.ID)
	if parts := strings.SplitN(Locate(c.request).Path, "/", 5); len(parts) == 5 {
		location += "/" + parts[4]
	}
	if query := c.request.URL.RawQuery; query != "" {
		location += "?" + query
	}
	status := http.StatusTemporaryRedirect
	if isRead(c.request) {
		status = http.StatusMovedPermanently
	}
	c.reply.location, c.reply.hint = location, "the repository is now "+c.repo.FullName()
	return c.json(status, struct {
		Message string `json:"message"`
		URL     string `json:"url"`
		Docs    string `json:"documentation_url"`
	}{"Moved Permanently", location, contract.DocsRoot + "rest/guides/best-practices-for-using-the-rest-api#follow-redirects"})
}

// readBody validates the body, and keeps the verdict for checkInput. GitHub pays no heed to Content-Type.
func (c *call) readBody(body []byte) {
	schema := c.match.Op.Details().Body
	if schema == nil {
		return
	}
	checked, err := c.match.Op.CheckBody(body)
	c.body, c.violations, c.bodyErr = checked.JSON, checked.Violations, err
	if len(checked.Ignored) > 0 {
		key := checked.Ignored[0]
		c.reply.hint = "GitHub ignores the key " + strconv.Quote(key) + suggest.Hint(key, schema.Keys())
	}
}

func (c *call) checkInput() error {
	switch {
	case errors.Is(c.bodyErr, contract.ErrNotObject):
		return forge.Refuse(forge.KindBadRequest, "body-not-object", "Body should be a JSON object")
	case errors.Is(c.bodyErr, jsonsize.ErrTooLarge):
		return forge.TooLarge(c.bodyErr)
	case c.bodyErr != nil:
		return forge.Refuse(forge.KindBadRequest, "malformed-json", "Problems parsing JSON").Because("%v", c.bodyErr)
	case c.violations != nil && (c.op == nil || !c.op.judgesBody):
		return forge.InvalidRequest("schema", c.violations...)
	}
	return c.checkQuery()
}

// checkQuery refuses what GitHub refuses. For most values outside an enum it uses the default instead.
func (c *call) checkQuery() error {
	c.query = c.request.URL.Query()
	schema := c.match.Op.Details().Query
	if schema == nil {
		return nil
	}
	for _, name := range schema.Required {
		if c.query.Get(name) == "" {
			return forge.Invalid("query-missing", forge.FieldError{Resource: c.resourceName(), Field: name, Code: "missing"})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.query)) {
		if err := c.checkArg(name, c.query.Get(name), schema.Property(name)); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) checkArg(name, value string, param *contract.Schema) error {
	if param == nil || value == "" {
		return nil
	}
	if param.Format == "date-time" {
		if _, err := contract.ParseTime(value); err != nil {
			return forge.Refuse(forge.KindInvalid, "query-invalid", "The "+name+" parameter needs to be in ISO 8601 format: YYYY-MM-DDTHH:MM:SSZ.")
		}
	}
	if param.Enum == nil || slices.Contains(param.Enum, value) {
		return nil
	}
	if name == "state" && c.resourceName() == "Issue" {
		return forge.Invalid("query-invalid", forge.FieldError{Value: value, Resource: "Issue", Field: name, Code: "invalid"})
	}
	c.query.Del(name)
	c.reply.hint = "GitHub ignores " + name + "=" + value + suggest.Hint(value, param.Enum)
	return nil
}

// resourceName is what an error calls the subject of the operation: Issue for issues/list, Search for search/code.
func (c *call) resourceName() string {
	group, _, _ := strings.Cut(c.match.Op.ID, "/")
	return strings.ToUpper(group[:1]) + strings.TrimSuffix(group[1:], "s")
}
