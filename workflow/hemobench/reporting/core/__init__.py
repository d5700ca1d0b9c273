"""The main tables, figures and sentences, which a study and a validation share."""
