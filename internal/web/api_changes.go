package web

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"glacis/internal/web/guard"
	ws "glacis/internal/workspace"
)

type namedInPath struct {
	ID string `path:"id" maxLength:"1000"`
}

type decoyNames struct {
	Body struct {
		Names []string `json:"names" minItems:"1" maxItems:"200"`
	}
}

// changed records a change that has been made, and returns once the estate shows it.
func (s *Server) changed(ctx context.Context, err error, action, detail string) error {
	if err != nil {
		return err
	}
	defer s.live.Refresh()
	return ws.Audit(ctx, s.live.Options(), guard.Who(ctx).Actor, action, detail)
}

func (a *api) addChanges() {
	o := a.live.Options()
	ask(a, "PUT /accepted/{id}", "Accept the risk that a fix would remove", change, func(ctx context.Context, e *ws.Estate, in *struct {
		ID   string `path:"id" maxLength:"1000"`
		Body struct {
			Owner   string `json:"owner" maxLength:"200"`
			Expires string `json:"expires" maxLength:"50" doc:"The last day on which it holds"`
			Reason  string `json:"reason,omitempty" maxLength:"2000"`
		}
	}) (*ws.Acceptance, error) {
		accepted, err := e.Accept(ctx, ws.Acceptance{FixRef: ws.FixRef{ID: in.ID}, Owner: in.Body.Owner, Expires: in.Body.Expires, Reason: in.Body.Reason})
		return accepted, a.changed(ctx, err, "accept", in.ID+" until "+in.Body.Expires)
	})
	route(a, "DELETE /accepted/{id}", "Withdraw an acceptance", change, func(ctx context.Context, in *namedInPath) (struct{}, error) {
		return struct{}{}, a.changed(ctx, ws.Withdraw(ctx, o, in.ID), "withdraw", in.ID)
	})
	route(a, "DELETE /sources/{id}", "Take a source out of the workspace", change, func(ctx context.Context, in *namedInPath) (*ws.Change, error) {
		c, err := ws.Remove(ctx, []string{in.ID}, o)
		return c, a.changed(ctx, err, "remove", in.ID)
	})
	ask(a, "POST /decoys/plan", "Make a plan the proposed one", change, func(ctx context.Context, e *ws.Estate, in *Placing) (*ws.DecoyPlan, error) {
		plan, err := e.Decoys(ctx, in.question(), nil)
		if err == nil {
			ws.Propose(ctx, o, plan)
		}
		return plan, a.changed(ctx, err, "propose decoys", strings.Join(in.Alerts, ", "))
	})
	for verb, do := range map[string]func(context.Context, ws.Options, []string) (*ws.KeptDecoys, error){"deploy": ws.DeployDecoys, "retire": ws.RetireDecoys} {
		route(a, "POST /decoys/"+verb, "Record that someone did "+verb+" these decoys", change, func(ctx context.Context, in *decoyNames) (*ws.KeptDecoys, error) {
			kept, err := do(ctx, o, in.Body.Names)
			return kept, a.changed(ctx, err, verb+" decoys", strings.Join(in.Body.Names, ", "))
		})
	}
	op := a.operation("POST /imports", "Import files, all of them or none", guard.Rule{Role: ws.RoleAdmin, Lane: guard.Import})
	op.Parameters = []*huma.Param{textParameter("site", "The site that their addresses belong to")}
	op.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"multipart/form-data": {Schema: &huma.Schema{Type: huma.TypeObject,
		Properties: map[string]*huma.Schema{"file": {Type: huma.TypeArray, Items: &huma.Schema{Type: huma.TypeString, Format: "binary"}}}}}}}
	a.stream(op, "application/json", ws.Change{}, a.upload)
}

// upload keeps the files inside the workspace's folder, and only while they are read.
func (s *Server) upload(w http.ResponseWriter, r *http.Request) error {
	o := s.live.Options()
	dir, err := os.MkdirTemp(o.Dir, "upload-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	paths, err := receive(r, dir)
	var c *ws.Change
	if err == nil {
		o.Site = r.URL.Query().Get("site")
		c, err = ws.Import(r.Context(), paths, o)
	}
	shown := strings.NewReplacer(dir+string(filepath.Separator), "")
	if err := s.changed(r.Context(), err, "import", shown.Replace(strings.Join(paths, ", "))); err != nil {
		p := guard.ProblemOf(err)
		p.Detail = shown.Replace(p.Detail)
		return p
	}
	return send(w, c)
}

func receive(r *http.Request, dir string) (paths []string, err error) {
	const mostFiles = 1000
	parts, err := r.MultipartReader()
	for err == nil {
		part, failed := parts.NextPart()
		if errors.Is(failed, io.EOF) && len(paths) == 0 {
			return nil, errors.New("the form holds no file")
		} else if errors.Is(failed, io.EOF) {
			return paths, nil
		} else if failed != nil {
			return nil, failed
		} else if part.FileName() == "" {
			continue
		} else if len(paths) == mostFiles {
			return nil, guard.Errorf(http.StatusRequestEntityTooLarge, "send %d files at most, or a zip of them", mostFiles)
		}
		file, failed := os.OpenFile(filepath.Join(dir, filepath.Base(part.FileName())), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
		if failed != nil {
			return nil, guard.Errorf(http.StatusUnprocessableEntity, "cannot take a file named %q: %v", part.FileName(), errors.Unwrap(failed))
		}
		_, err = io.Copy(file, part)
		paths, err = append(paths, file.Name()), errors.Join(err, file.Close())
	}
	return nil, err
}

func send(w http.ResponseWriter, answer any) error {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer) // the client has gone
	return nil
}
