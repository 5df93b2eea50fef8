package forge

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

const maxSearchedFile = 384 << 10

// plainQuery is a search of repositories, commits or code: words and qualifiers that must all hold.
type plainQuery struct {
	// repos are those that the caller sees, in the places that the query names.
	repos      []*Repo
	words      []string
	qualifiers map[string]string
}

// readPlainQuery takes the qualifiers that are known, beside those for places. Any other is unmodelled.
func (f *Forge) readPlainQuery(c *Caller, query string, known ...string) (plainQuery, error) {
	q, s := plainQuery{qualifiers: map[string]string{}}, &search{forge: f, caller: c}
	var places []issueTest
	for _, word := range splitQuery(query) {
		key, value, qualified := strings.Cut(word, ":")
		value, qualified = strings.Trim(value, `"`), qualified && value != "" && word[0] != '"'
		switch {
		case word == "(" || word == ")" || word == "AND":
		case qualified && (key == "repo" || key == "user" || key == "org"):
			places = append(places, s.placeTest(key, value))
		case qualified && slices.Contains(known, key) && q.qualifiers[key] == "":
			q.qualifiers[key] = value
		case qualified || word == "OR" || word == "NOT" || word[0] == '-':
			s.fail(Unmodelled("%s in this kind of search", word))
		default:
			q.words = append(q.words, searchWords(word))
		}
	}
	q.repos = lists.Where(f.Repos, func(r *Repo) bool { return c.Sees(r) && (places == nil || anyOf(places)(&Issue{Repo: r})) })
	return q, s.err
}

func (q plainQuery) isIn(text string) bool {
	text = searchWords(text)
	return !slices.ContainsFunc(q.words, func(word string) bool { return !strings.Contains(text, word) })
}

// allows reports whether a qualifier is absent, or has one of the values.
func (q plainQuery) allows(key string, values ...string) bool {
	wanted := q.qualifiers[key]
	return wanted == "" || slices.ContainsFunc(values, func(value string) bool { return strings.EqualFold(value, wanted) })
}

// SearchRepos looks in names, descriptions and topics. As on GitHub, forks are left out unless asked for.
func (f *Forge) SearchRepos(c *Caller, query string) ([]*Repo, error) {
	q, err := f.readPlainQuery(c, query, "topic", "archived", "fork", "is")
	if is := q.qualifiers["is"]; is != "" && is != "public" && is != "private" {
		return nil, Unmodelled("is:%s in this kind of search", is)
	}
	return lists.Where(q.repos, func(r *Repo) bool {
		fork := q.qualifiers["fork"]
		return q.isIn(r.Name+" "+r.Description+" "+strings.Join(r.Topics, " ")) && q.allows("topic", r.Topics...) &&
			q.allows("archived", strconv.FormatBool(r.Archived)) && (q.qualifiers["is"] == "" || r.Private == q.allows("is", "private")) &&
			(fork == "true" || (r.Parent != nil) == (fork == "only"))
	}), err
}

// Hit is a commit or a file that a search has found. Only the default branch is searched.
type Hit struct {
	Repo *Repo
	// Commit is the head for a file.
	Commit *gitstore.Commit
	File   gitstore.Entry
}

// heads returns the default branch of each repository whose contents the caller may read, other than forks.
func (q plainQuery) heads(c *Caller) (heads []Hit) {
	for _, repo := range q.repos {
		if head := repo.CommitAt("HEAD"); head != nil && repo.Parent == nil && c.Require(repo, NeedContentsRead, RoleRead) == nil {
			heads = append(heads, Hit{Repo: repo, Commit: head})
		}
	}
	return heads
}

// SearchCommits looks in messages, and returns the newest first.
func (f *Forge) SearchCommits(c *Caller, query string) (hits []Hit, _ error) {
	q, err := f.readPlainQuery(c, query, "hash", "author", "author-email")
	switch {
	case err != nil:
		return nil, err
	case q.words == nil && len(q.qualifiers) == 0:
		return nil, errSearch("Search text is required when searching commits. Searches that use qualifiers only are not allowed. Were you searching for something else?")
	}
	for _, head := range q.heads(c) {
		for commit, err := range head.Repo.Objects.Log(head.Commit.ID, "") {
			if err != nil {
				return nil, err
			}
			author := cmp.Or(f.AccountByEmail(commit.Author.Email), &Account{})
			if q.isIn(commit.Message) && strings.HasPrefix(commit.ID, q.qualifiers["hash"]) && q.allows("author", author.Login) && q.allows("author-email", commit.Author.Email) {
				hits = append(hits, Hit{Repo: head.Repo, Commit: commit})
			}
		}
	}
	slices.SortStableFunc(hits, func(a, b Hit) int { return b.Commit.Committer.When.Compare(a.Commit.Committer.When) })
	return hits, nil
}

// SearchCode looks in the text of files.
func (f *Forge) SearchCode(c *Caller, query string) (hits []Hit, _ error) {
	if c.Account == nil {
		return nil, ErrAnonymous()
	}
	q, err := f.readPlainQuery(c, query, "path", "filename", "extension")
	if err != nil {
		return nil, err
	}
	for _, head := range q.heads(c) {
		err := head.Repo.Objects.Walk(head.Commit.Tree, func(file gitstore.Entry) error {
			if file.Mode.Kind() != gitstore.KindBlob || !q.allowsPath(file.Path) {
				return nil
			}
			data, err := head.Repo.Objects.Blob(file.ID)
			if head.File = file; len(data) < maxSearchedFile && !slices.Contains(data, 0) && q.isIn(string(data)) {
				hits = append(hits, head)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return hits, nil
}

// allowsPath takes path:/ for the top folder alone, and any other for a folder and those below it.
func (q plainQuery) allowsPath(file string) bool {
	folder, name, extension := q.qualifiers["path"], path.Base(file), path.Ext(file)
	inFolder := folder == "" || folder == "/" && file == name || isBelow(file, strings.Trim(folder, "/"))
	return inFolder && q.allows("filename", name, strings.TrimSuffix(name, extension)) && q.allows("extension", extension, strings.TrimPrefix(extension, "."))
}
