"""Render every form with Bootstrap's markup, so that no form has to name a CSS class."""

from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting
from django.utils.safestring import SafeString


class BootstrapField(forms.BoundField):
    @property
    def is_checkbox(self) -> bool:
        return isinstance(self.field.widget, forms.CheckboxInput)

    def build_widget_attrs(
        self, attrs: dict[str, Any], widget: forms.Widget | None = None
    ) -> dict[str, Any]:
        widget = widget or self.field.widget
        classes = [_style(widget), widget.attrs.get("class"), "is-invalid" if self.errors else ""]
        styled = {"class": " ".join(filter(None, classes)) or False}
        return super().build_widget_attrs(styled | attrs, widget)

    def label_tag(self, *args: Any, **kwargs: Any) -> SafeString:
        kwargs.setdefault("label_suffix", "")
        return super().label_tag(*args, **kwargs)


def _style(widget: forms.Widget) -> str:
    if isinstance(widget, forms.CheckboxInput):
        return "form-check-input"
    if isinstance(widget, forms.RadioSelect):
        return "choices"
    if isinstance(widget, forms.Select):
        return "form-select"
    return "" if widget.is_hidden else "form-control"


class BootstrapRenderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"
    bound_field_class = BootstrapField
