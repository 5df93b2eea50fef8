package forge

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// The types of account.
const (
	TypeUser = "User"
	TypeOrg  = "Organization"
	TypeBot  = "Bot"
)

// Account is a user, an organisation or the bot of an App.
type Account struct {
	Node
	Login     string
	Type      string
	CreatedAt time.Time
	// Token is a user's personal access token.
	Token *Token
	// App is the App that a bot acts for.
	App *App
	// Members are an organisation's users, and Owners those of them who administer it.
	Members []*Account
	Owners  []*Account
	// PublicMembers are those who have made their membership known to outsiders.
	PublicMembers []*Account
	Teams         []*Team
}

// Team is some members of an organisation. Like them, it can write to all of its repositories.
type Team struct {
	Node
	Org     *Account
	Slug    string
	Members []*Account
}

// TeamNamed returns one of an organisation's teams by its slug, or nil.
func (a *Account) TeamNamed(slug string) *Team {
	return lists.First(a.Teams, func(t *Team) bool { return strings.EqualFold(t.Slug, slug) })
}

// HasMember reports whether a user belongs to the team.
func (t *Team) HasMember(user *Account) bool { return slices.Contains(t.Members, user) }

// Email is the address that the account's commits carry.
func (a *Account) Email() string {
	return strconv.FormatInt(a.ID, 10) + "+" + a.Login + "@users.noreply.github.com"
}

// HasMember reports whether a user belongs to the organisation.
func (a *Account) HasMember(user *Account) bool { return slices.Contains(a.Members, user) }

// OwnedBy reports whether a user is the account, or one of its owners.
func (a *Account) OwnedBy(user *Account) bool { return a == user || slices.Contains(a.Owners, user) }

// Account returns the account that has a login, in any case, or nil.
func (f *Forge) Account(login string) *Account { return f.accounts[strings.ToLower(login)] }

// AccountByEmail returns the account that a commit's address belongs to, or nil.
func (f *Forge) AccountByEmail(email string) *Account {
	name, ok := strings.CutSuffix(strings.ToLower(email), "@users.noreply.github.com")
	if !ok {
		return nil
	}
	return f.Account(name[strings.IndexByte(name, '+')+1:])
}

func (f *Forge) addAccount(login, kind string) *Account {
	account := &Account{Login: login, Type: kind, CreatedAt: f.Now()}
	account.Node = f.newNode(map[string]string{TypeUser: "U", TypeOrg: "O", TypeBot: "BOT"}[kind], account)
	f.Accounts = append(f.Accounts, account)
	f.accounts[strings.ToLower(login)] = account
	return account
}
