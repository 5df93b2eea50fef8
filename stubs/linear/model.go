package linear

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/forgerig/forgerig/stubs/internal/graphql"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// workspace is all of the stub's Linear data. Its lists are in order of creation.
type workspace struct {
	record
	name string
	now  func() time.Time
	// changes counts creations and updates.
	changes int64
	// byID holds each entity by its id, and each issue also by every identifier that it has had.
	byID map[string]entity

	// users never change, and end with the app.
	users    []*user
	app      *user
	teams    []*team
	states   []*state
	labels   []*label
	issues   []*issue
	comments []*comment
}

// entity is anything with an id.
type entity interface {
	base() *record
	// attribute returns what a filter's key refers to: a value, an entity, a list of entities or nil.
	attribute(s session, key string) any
}

type record struct {
	id                               string
	createdAt, updatedAt, archivedAt time.Time
	// created and updated are the workspace's count of changes. They order what the clock cannot.
	created, updated int64
}

func (r *record) base() *record { return r }

func (r *record) archived() bool { return !r.archivedAt.IsZero() }

type user struct {
	record
	name, email string
	app, admin  bool
}

type team struct {
	record
	key, name  string
	lastNumber int
}

type state struct {
	record
	team                           *team
	name, kind, color, description string
	position                       float64
}

type label struct {
	record
	// team is nil for a label of the whole workspace.
	team                     *team
	name, color, description string
	creator                  *user
	lastAppliedAt            time.Time
}

// author is a user, or else the app on behalf of somebody that it names.
type author struct {
	user *user
	bot  *botActor
}

type botActor struct {
	ID, Type, Name, UserDisplayName string
	SubType, AvatarURL              *string
}

type issue struct {
	record
	author
	team                *team
	number              int
	previousIdentifiers []string
	title               string
	description         *string
	state               *state
	assignee            *user
	parent              *issue
	labels              []*label
	comments            []*comment
	priority            int
	estimate            *int
	sortOrder           float64
	trashed             bool

	dueDate, addedToTeamAt, startedAt, completedAt, canceledAt time.Time
}

func (i *issue) identifier() string { return i.team.key + "-" + strconv.Itoa(i.number) }

type comment struct {
	record
	author
	issue    *issue
	parent   *comment
	body     string
	editedAt time.Time
}

// uuidOf makes a version 4 UUID that is the same in every run.
func uuidOf(seed string) string {
	b := sha256.Sum256([]byte(seed))
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:16])
}

var (
	uuidPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	})
	identifierPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\w+-\d+$`) })
)

func notUUID(property string) error { return badArgument(property, "isUuid", "must be a UUID") }

// kindOf returns the name that Linear has for a type of entity.
func kindOf[T entity]() string {
	return map[string]string{
		"user": "User", "team": "Team", "state": "WorkflowState", "label": "IssueLabel", "issue": "Issue", "comment": "Comment",
	}[reflect.TypeFor[T]().Elem().Name()]
}

// find returns an entity by its id, an issue by its identifier, or a team by its key.
func find[T entity](w *workspace, id string) (T, error) {
	found, ok := w.byID[strings.ToLower(id)].(T)
	if !ok {
		return found, notFound(kindOf[T]())
	}
	return found, nil
}

// referTo returns the entity that an input's property names. Only an issue may go by another name.
func referTo[T entity](w *workspace, property, id string) (none T, _ error) {
	_, isIssue := any(none).(*issue)
	if !uuidPattern().MatchString(id) && (!isIssue || !identifierPattern().MatchString(id)) {
		return none, notUUID(property)
	}
	return find[T](w, id)
}

// checkNewID refuses an id, chosen by the client, that a new entity cannot have. Nil is no choice.
func checkNewID[T entity](w *workspace, id *string) error {
	switch {
	case id == nil:
		return nil
	case !uuidPattern().MatchString(*id) || (*id)[14] != '4':
		return notUUID("id")
	}
	switch w.byID[strings.ToLower(*id)].(type) {
	case nil:
		return nil
	case T:
		kind := kindOf[T]()
		return inputError(ruleDuplicateID, "conflict on insert of "+kind, fmt.Sprintf("Entity %s with id %s already exists.", kind, *id))
	}
	return graphql.Unmodelled("one id for entities of two types")
}

// insert gives an entity its id and times, and adds it to a list.
func insert[T entity](w *workspace, list *[]T, e T, id *string) T {
	r := e.base()
	w.touch(r)
	r.id, r.createdAt, r.created = uuidOf(strconv.FormatInt(r.updated, 10)), r.updatedAt, r.updated
	if id != nil {
		r.id = strings.ToLower(*id)
	}
	w.byID[r.id], *list = e, append(*list, e)
	return e
}

func remove[T interface {
	entity
	comparable
}](w *workspace, list *[]T, e T) {
	delete(w.byID, e.base().id)
	*list = lists.Without(*list, e)
	w.changes++
}

func (w *workspace) touch(r *record) {
	w.changes++
	r.updatedAt, r.updated = w.now(), w.changes
}
