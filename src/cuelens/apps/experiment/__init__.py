"""The task in a browser.

A request passes the `guards`, and one of the `routes` hands it to the `store`. That applies the rules of `enrolment`
and `steps` to the database. The scripts in page/ only show the step that they are sent.
"""
