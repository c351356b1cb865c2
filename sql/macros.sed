# Names for the SET clauses that many functions share, expanded when a script is joined.

# A PL/Python function whose queries no caller's settings can sway. Times cross PL/Python as
# text, and only the ISO style always parses back to the same instant.
s|@python@|LANGUAGE plpython3u SET search_path = pg_catalog, pg_temp SET DateStyle = ISO|

# For functions that take a few messages from one end of a chat: always walk its index, even
# when the statistics say that chats are short. (Penalised plans would otherwise set off JIT.)
# And keep the plan. The server plans each call anew while that seems to save more than planning
# costs, which it counts in cpu_operator_cost. force_generic_plan would fail on Citus.
s|@by_index@|SET enable_sort = off SET jit = off SET cpu_operator_cost = 1|
