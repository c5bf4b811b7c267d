"""Swagger UI and the log viewer. Their scripts come from the hub itself."""

from flask import Blueprint, redirect, render_template, send_from_directory
from swagger_ui_bundle import swagger_ui_path
from werkzeug import Response

from paprika.api.services import callers_job

pages = Blueprint("pages", __name__, static_folder="static", template_folder="templates")


@pages.get("/")
def home() -> Response:
    return redirect("/docs")


@pages.get("/docs")
def docs() -> tuple[str, dict[str, str]]:
    policy = "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"
    return render_template("docs.html"), {"Content-Security-Policy": policy}


@pages.get("/docs/<name>")
def swagger_file(name: str) -> Response:
    return send_from_directory(swagger_ui_path, name)


@pages.get("/jobs/<job_id>/log")
def log(job_id: str) -> str:
    return render_template("log.html", job=callers_job(job_id))
