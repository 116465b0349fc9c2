"""The pages from the first upload to the end of a run."""

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from lvqkit import api
from lvqkit.api.files import ASSAY, DATA, SAMPLES
from lvqkit.app import editing
from lvqkit.app.downloads import unpack
from lvqkit.app.drafts import FILES, Draft, Texts
from lvqkit.app.form import AIM, ASIDES, OUTCOME, QUESTIONS, STEPS, Form
from lvqkit.app.history import History, located, note_attempt
from lvqkit.app.pages import CALLER, Pages, see, to_folder
from lvqkit.app.result_folders import folders_in
from lvqkit.app.runs import DONE, RUNNING, Run
from lvqkit.app.uploads import uploads_in

_NEXT = "next"
_VIEW = ("search", "page", "colour")  # what a page shows, and is no part of the draft
_ASSAYS = {"samples.csv": DATA, "metabolites.csv": ASSAY + "metabolites", "proteins.csv": ASSAY + "proteins"}
# For each kind of study, the simulated files with their uses, and the options.
EXAMPLES: dict[str, tuple[dict[str, str], Texts]] = {
    "A diagnosis": ({"metabolites.csv": DATA, "samples.csv": SAMPLES}, {"target": ["diagnosis"]}),
    "Two assays": (_ASSAYS, {"target": ["diagnosis"]}),
    "A prognosis": ({"follow_up.csv": DATA}, {"target": ["status"], "time": ["months"], "drop": ["grade"]}),
    "A grade": ({"follow_up.csv": DATA}, {"target": ["grade"], "outcome": ["ordered"], "drop": ["status", "months"]}),
    "An amount": ({"tumour_size.csv": DATA}, {"target": ["size_mm"]}),
}


class DraftPages(Pages):
    """The handlers of drafts and runs."""

    def example(self, request: Request) -> Response:
        """Write the simulated files into the workspace, and open the form of one kind of study."""
        kind = request.query_params.get("kind", next(iter(EXAMPLES)))
        if kind not in EXAMPLES:
            raise HTTPException(404)
        folder = self.workspace.inside("tables/simulated")
        api.run_example(folder, CALLER)
        uses, values = EXAMPLES[kind]
        files = {self.workspace.relative(folder / name): use for name, use in uses.items()}
        return self.to_form(Draft(files=files, values=values), step=FILES)

    async def edit(self, request: Request) -> Response:
        async with request.form() as posted:
            return await run_in_threadpool(self._edit, posted)

    def _edit(self, posted: FormData) -> Response:
        """Apply a posted form to its draft, and lead to the step that follows, or start the run."""
        uploads = uploads_in(posted, "files")
        if "draft" not in posted and len(uploads) == 1 and str(uploads[0].filename).lower().endswith(".zip"):
            return to_folder(unpack(uploads[0].file, self.workspace))
        shown = self._draft(str(posted["draft"])) if "draft" in posted else Draft()
        found = Form(shown, self.workspace, []).found(str(posted.get("search", ""))) if "all" in posted else []
        draft = editing.edited(shown, posted, self.workspace, found)
        form = Form(draft, self.workspace, [])
        if "run" in posted and form.is_ready:
            return see(f"/runs/{self.runs.start(draft, form.given)}")
        view = {name: str(posted[name]) for name in _VIEW if posted.get(name)}
        step = str(posted.get("step", ""))
        going = str(posted.get("go", _NEXT if step == QUESTIONS else step))
        if "draft" not in posted:  # several files are explained first
            going = OUTCOME if len(draft.files) == 1 and form.open_step != FILES else FILES
        elif "run" in posted:
            going = form.open_step
        elif going == _NEXT:
            going = form.step_after(step)
        if going == step and ("run" in posted or "go" in posted):
            view["refused"] = "1"
        return self.to_form(draft, step=going, **view)

    def form(self, request: Request) -> Response:
        """One step of a draft, with the refusals of the run that led back to it, if any."""
        key = request.path_params["key"]
        query = request.query_params
        draft = self._draft(key)
        run = self.runs.by_key.get(query.get("run", ""))
        form = Form(draft, self.workspace, run.refusals if run else [])
        self.runs.warm_up()
        step = query.get("step", "")
        if step not in ASIDES and not (step in form.steps and form.has_step(step)):
            step = form.open_step
        history = History(folders_in(self.workspace) if draft.model else [])
        page = query.get("page", "")
        response = self.page(
            "form",
            key=key,
            form=form,
            draft=draft,
            preview=form.preview,
            step=step,
            steps=STEPS,
            search=query.get("search", ""),
            page=int(page) if page.isdecimal() and len(page) < 9 else 1,
            colour=query.get("colour", ""),
            model=history.holder(draft),
            rivals=history.rivals_of(draft) if step == AIM else [],
            is_refused="refused" in query or bool(run and run.refusals),
            run=run,
        )
        response.headers["HX-Replace-Url"] = str(request.url)
        return response

    def forget(self, request: Request) -> Response:
        """Take a run without a result off the list."""
        note_attempt(self.workspace, Draft.load(self.workspace, request.path_params["key"]), None)
        return see("/")

    def run(self, request: Request) -> Response:
        """A run's progress. Once it has ended, this leads to its result or back to its form."""
        key = request.path_params["key"]
        run = self._run(request)
        if run.state == RUNNING:
            return self.page("run", key=key, run=run)
        redirect = to_folder(run.folder_name) if run.state == DONE else self.to_form(run.draft, run=key)
        if "hx-request" in request.headers:
            return Response(headers={"HX-Redirect": redirect.headers["location"]})
        return redirect

    def cancel(self, request: Request) -> Response:
        self.runs.cancel(self._run(request))
        return see(f"/runs/{request.path_params['key']}")

    def _draft(self, key: str) -> Draft:
        return located(Draft.load(self.workspace, key), self.workspace)

    def _run(self, request: Request) -> Run:
        if request.path_params["key"] not in self.runs.by_key:
            raise api.InputError(
                "The app was started again since this run. If it had finished, it is among the studies."
            )
        return self.runs.by_key[request.path_params["key"]]
