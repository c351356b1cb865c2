import json

from database import SECRET

FAULTS = "SELECT item, status, remedy FROM memory_check() WHERE status <> 'ok'"


def test_a_sound_set_up_has_no_faults(db):
    items = db.column("SELECT item FROM memory_check() WHERE status = 'ok'")
    assert items == ["version", "key file", "key k1 (active)", "bucket b", "logging"]
    assert db(FAULTS) == []


def test_faults_of_the_key_file_are_found(db):
    db.key_file.write_text(json.dumps({"k1": SECRET}))
    assert db(FAULTS)[0][:2] == ("key k1 (active)", "error")
    db.key_file.chmod(0o644)
    assert "0600" in db(FAULTS)[0][2]
    db.key_file.unlink()
    assert db(FAULTS)[0][:2] == ("key file", "error")


def test_a_mixed_bucket_is_reported_with_steps_that_mend_it(ready):
    ready("SELECT memory_create_bucket('b', 'mixed')")
    ((item, _, remedy),) = ready(FAULTS)
    assert item == "bucket b"
    for statement in remedy.split(";")[:-1]:
        ready(statement)
    assert ready(FAULTS) == []


def test_settings_that_log_messages_are_reported_for_other_roles_too(ready):
    app = ready.role()
    ready(f"""SET log_parameter_max_length_on_error = -1;
              ALTER ROLE {app.user} IN DATABASE {ready.name} SET log_statement = 'all'""")
    assert [remedy for _, _, remedy in ready(FAULTS)] == [
        "Set log_parameter_max_length_on_error = 0.",
        f"Set log_statement = none for role {app.user}.",
    ]
