"""On-line handwritten signature verification. docs/library.md describes these names.

template = edgesig.enroll(signatures)
result = edgesig.verify(template, signature)
if result:
    store(bytes(result.template))
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from edgesig.errors import EdgesigError as EdgesigError
    from edgesig.formats.reading import FormatError as FormatError
    from edgesig.library.signature import Signature as Signature
    from edgesig.library.signature import read as read
    from edgesig.library.storage import TemplateError as TemplateError
    from edgesig.library.template import Result as Result
    from edgesig.library.template import Template as Template
    from edgesig.library.template import enroll as enroll
    from edgesig.library.template import verify as verify
    from edgesig.matching.enrolment import EnrolmentError as EnrolmentError
    from edgesig.training.comparison import evaluate as evaluate

__version__ = "0.3.0"  # also in pyproject.toml; asking importlib.metadata would cost the daemon a megabyte

# Each name is imported at its first use, because every command and service imports this package too.
_MODULE_OF = {
    "EdgesigError": "edgesig.errors",
    "EnrolmentError": "edgesig.matching.enrolment",
    "FormatError": "edgesig.formats.reading",
    "Result": "edgesig.library.template",
    "Signature": "edgesig.library.signature",
    "Template": "edgesig.library.template",
    "TemplateError": "edgesig.library.storage",
    "enroll": "edgesig.library.template",
    "evaluate": "edgesig.training.comparison",
    "read": "edgesig.library.signature",
    "verify": "edgesig.library.template",
}

if not TYPE_CHECKING:  # or a type checker would accept any misspelt name
    __all__ = [name for name in _MODULE_OF if name != "evaluate"]  # which needs the `train` extra

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name not in _MODULE_OF:
            raise AttributeError(f"module 'edgesig' has no attribute {name!r}")
        globals()[name] = getattr(import_module(_MODULE_OF[name]), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
