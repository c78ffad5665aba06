def write_study_page(summary, file, charts):
    pass
