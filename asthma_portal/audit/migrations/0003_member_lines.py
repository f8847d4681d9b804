"""Give each sign-in to the programs that its user belonged to at the time."""

from collections import defaultdict

import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

CREATED, ROLES_SET = "programs.created", "programs.roles_set"
TRIGGERS = {
    "sqlite": [
        f"CREATE TRIGGER audit_memberline_no_{verb} BEFORE {verb} ON audit_memberline "
        "BEGIN SELECT RAISE(ABORT, 'The audit log is append-only.'); END"
        for verb in ("update", "delete")
    ],
    "postgresql": [
        "CREATE TRIGGER no_change BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_memberline "
        "EXECUTE FUNCTION audit_refuse()"
    ],
}


def add_triggers(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in TRIGGERS[editor.connection.vendor]:
        editor.execute(statement)


def replay_memberships(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """The log itself says who joined and left, and when."""
    log, line = apps.get_model("audit.AuditEvent"), apps.get_model("audit.MemberLine")
    wanted = log.objects.filter(models.Q(program=None) | models.Q(event__in=[CREATED, ROLES_SET]))
    rows = wanted.order_by("pk").values_list("pk", "program", "event", "by__username", "details")
    programs: dict[str, set[int]] = defaultdict(set)
    lines = []
    for pk, program, event, by, details in rows:
        if program is None:
            lines += [line(event_id=pk, program_id=each) for each in programs[by]]
        elif event == CREATED:
            programs[by].add(program)
        elif details["roles"]:
            programs[details["member"]].add(program)
        else:
            programs[details["member"]].discard(program)
    line.objects.bulk_create(lines, batch_size=1000)


class Migration(migrations.Migration):
    dependencies = [("audit", "0002_append_only"), ("programs", "0001_initial")]
    operations = [
        migrations.CreateModel(
            name="MemberLine",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "event",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="audit.auditevent",
                    ),
                ),
                (
                    "program",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="programs.program",
                    ),
                ),
            ],
        ),
        migrations.RunPython(add_triggers),
        migrations.RunPython(replay_memberships),
    ]
